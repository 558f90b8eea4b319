package grader.junit;

import java.lang.annotation.Annotation;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.platform.engine.support.descriptor.MethodSource;

/** Reads the annotations by which a course gives a test points, or hides it. */
final class Declarations {
    private Declarations() {}

    /** The annotations of a test's method, and then those of the classes around it. */
    static List<Annotation> annotationsOf(MethodSource test) {
        List<Annotation> annotations = new ArrayList<>();
        try {
            annotations.addAll(List.of(test.getJavaMethod().getAnnotations()));
        } catch (RuntimeException unknown) {
            // A custom runner's test need not be a method.
        }
        try {
            for (Class<?> kind = test.getJavaClass(); kind != null; kind = kind.getEnclosingClass()) {
                annotations.addAll(List.of(kind.getAnnotations()));
            }
        } catch (RuntimeException unknown) {
            // Nor need it have a class.
        }
        return annotations;
    }

    /** The elements of each annotation that is not JUnit's own, as text, by its simple name. */
    static Map<String, Object> of(MethodSource test) {
        Map<String, Object> declared = new TreeMap<>();
        for (Annotation annotation : annotationsOf(test)) {
            Class<?> type = annotation.annotationType();
            if (!type.getName().startsWith("org.junit.")) {
                declared.putIfAbsent(type.getSimpleName(), elementsOf(annotation));
            }
        }
        return declared;
    }

    private static Map<String, Object> elementsOf(Annotation annotation) {
        Map<String, Object> elements = new TreeMap<>();
        for (Method element : annotation.annotationType().getDeclaredMethods()) {
            try {
                element.setAccessible(true); // the annotation's type need not be public
                elements.put(element.getName(), Thrown.clipped(String.valueOf(element.invoke(annotation))));
            } catch (ReflectiveOperationException | RuntimeException unreadable) {
                // It names a class that is absent, and so is neither points nor a visibility.
            }
        }
        return elements;
    }
}
