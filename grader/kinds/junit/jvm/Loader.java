package grader.junit;

import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;

/**
 * Loads the tests, the submission and the course's jars, with assertions on. They have one loader,
 * so that tests can use package-private members. JUnit's classes come from its parent, which is
 * asked first.
 */
final class Loader extends URLClassLoader {
    static final String NAME = "submission";

    private final Map<String, Object> classes;

    Loader(Map<String, Object> classes, List<URL> classPath) {
        super(NAME, classPath.toArray(new URL[0]), getSystemClassLoader());
        this.classes = classes;
        setDefaultAssertionStatus(true);
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
        if (classes.get(name) instanceof String code) {
            byte[] bytes = code.getBytes(StandardCharsets.ISO_8859_1);
            return defineClass(name, bytes, 0, bytes.length);
        }
        return super.findClass(name);
    }
}
