package grader.junit;

import java.lang.annotation.Annotation;
import java.util.concurrent.TimeUnit;
import org.junit.platform.engine.support.descriptor.MethodSource;

/** Reads a test's own time limit. It uses reflection, since a suite may have only one JUnit. */
final class Timeouts {
    private Timeouts() {}

    /** From {@code @Test(timeout = ...)} or {@code @Timeout}. 0 if there is neither. */
    static long millisecondsOf(MethodSource test) {
        try {
            for (Annotation annotation : Declarations.annotationsOf(test)) {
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
            // Another release of JUnit may lack the element.
        }
        return 0;
    }

    private static Object element(Annotation annotation, String name) throws ReflectiveOperationException {
        return annotation.annotationType().getMethod(name).invoke(annotation);
    }
}
