package grader.junit;

import java.lang.annotation.Annotation;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.platform.engine.support.descriptor.MethodSource;

/** Reads a test's own time limit. It uses reflection, since a suite may have only one JUnit. */
final class Timeouts {
    private Timeouts() {}

    /** From {@code @Test(timeout = ...)} or {@code @Timeout}. 0 if there is neither. */
    static long millisecondsOf(MethodSource test) {
        try {
            List<Annotation> annotations = new ArrayList<>(List.of(test.getJavaMethod().getAnnotations()));
            for (Class<?> kind = test.getJavaClass(); kind != null; kind = kind.getEnclosingClass()) {
                annotations.addAll(List.of(kind.getAnnotations()));
            }
            for (Annotation annotation : annotations) {
                String name = annotation.annotationType().getName();
                if (name.equals("org.junit.Test")) {
                    return (Long) element(annotation, "timeout");
                }
                if (name.equals("org.junit.jupiter.api.Timeout")) {
                    TimeUnit unit = (TimeUnit) element(annotation, "unit");
                    return unit.toMillis((Long) element(annotation, "value"));
                }
            }
        } catch (ReflectiveOperationException | RuntimeException unknown) {
            // A custom runner's test need not be a method.
        }
        return 0;
    }

    private static Object element(Annotation annotation, String name) throws ReflectiveOperationException {
        return annotation.annotationType().getMethod(name).invoke(annotation);
    }
}
