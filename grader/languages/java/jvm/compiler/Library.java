package grader.compiler;

import java.lang.reflect.Modifier;
import java.util.List;
import java.util.Optional;

/** Looks up the JDK's own classes by name. */
final class Library {
    private static final List<String> USUAL = List.of("java.util", "java.io", "java.math",
            "java.time", "java.nio.file", "java.util.function", "java.util.stream");

    private Library() {}

    /** Null if there is none. */
    static Class<?> classNamed(String name) {
        try {
            return Class.forName(name, false, ClassLoader.getPlatformClassLoader());
        } catch (ClassNotFoundException | LinkageError absent) {
            return null;
        }
    }

    /** The full name of the class that a beginner means by a name that was not imported. */
    static Optional<String> usualHome(String name) {
        return USUAL.stream().map(home -> classNamed(home + "." + name))
                .filter(kind -> kind != null && Modifier.isPublic(kind.getModifiers()))
                .map(Class::getName).findFirst();
    }
}
