package grader.child;

import grader.wire.Json;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.lang.reflect.Constructor;
import java.lang.reflect.Executable;
import java.lang.reflect.InvocationTargetException;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The compiled submission, loaded from the description that {@code grader.compiler.Build} made. */
final class Program {
    static final String LOADER = "submission";
    private static final String BUILD = ".grader-build.json";
    private static final String UNBUILT = " could not be compiled";

    private final File folder;
    private final Map<String, Source> sources = new HashMap<>();
    private Map<String, Object> classes;
    private Map<String, Object> files;
    private Map<String, Object> errors = Map.of();
    private Map<String, Object> places;
    private String prefix;
    private Loader loader;

    Program(String folder) {
        this.folder = new File(folder);
    }

    /** Not before the first import: a program too large for the heap is the student's fault. */
    private void read() throws IOException {
        try (FileInputStream file = new FileInputStream(new File(folder, BUILD))) {
            Map<String, Object> build = Json.parse(file.readAllBytes());
            classes = Json.object(build.get("classes"));
            files = Json.object(build.get("files"));
            errors = Json.object(build.get("errors"));
            places = Json.object(build.get("places"));
            prefix = (String) build.get("prefix");
        }
    }

    static boolean owns(Class<?> kind) {
        return kind.getClassLoader() instanceof Loader;
    }

    /** A new loader gives each class fresh static fields. */
    void forget() {
        loader = new Loader();
        sources.clear();
        Members.forget();
        Thread.currentThread().setContextClassLoader(loader);
    }

    Source load(String module) throws IOException {
        if (classes == null) {
            read();
        }
        for (String file : errors.keySet()) {
            if (Names.isModuleOf(module, file)) {
                throw errorOf(file);
            }
        }
        for (String file : files.keySet()) {
            if (Names.isModuleOf(module, file)) {
                sources.putIfAbsent(module, new Source(this, module, Json.array(files.get(file))));
                return sources.get(module);
            }
        }
        throw new Builtin("ModuleNotFoundError", "No module named '" + module + "'");
    }

    /** A top-level class of any file, or null. */
    Class<?> classNamed(String name) throws ClassNotFoundException {
        return classes.containsKey(prefix + name) ? loader.loadClass(prefix + name) : null;
    }

    StackTraceElement place(Executable code) {
        if (code == null || !owns(code.getDeclaringClass())) {
            return null;
        }
        String owner = code.getDeclaringClass().getSimpleName();
        String name = code instanceof Constructor ? "<init>" : code.getName();
        List<Object> place = Json.array(
                places.get(owner + "." + name + "/" + code.getParameterCount()));
        return place.isEmpty() ? null : frame(owner, name, place);
    }

    /** The error behind the wrappers of reflection, class loading and the build. */
    Throwable explain(Throwable error) {
        while ((error instanceof InvocationTargetException
                        || error instanceof ExceptionInInitializerError)
                && error.getCause() != null) {
            error = error.getCause();
        }
        if (error.getClass() == LinkageError.class) {
            for (String file : errors.keySet()) {
                if ((file + UNBUILT).equals(error.getMessage())) {
                    return errorOf(file);
                }
            }
        }
        return error;
    }

    private Error errorOf(String file) {
        List<Object> cause = Json.array(errors.get(file));
        if (cause.get(1).equals(0)) {
            return new Builtin("ImportError", (String) cause.get(2));
        }
        Error error = new CompileError((String) cause.get(2));
        error.setStackTrace(new StackTraceElement[] {frame("", "<compiler>", cause)});
        return error;
    }

    private static StackTraceElement frame(String owner, String method, List<Object> place) {
        return new StackTraceElement(
                LOADER, null, null, owner, method, (String) place.get(0), (int) place.get(1));
    }

    /** Thrown when a test needs a file that did not compile. It has the compiler's message. */
    static final class CompileError extends Error {
        private static final long serialVersionUID = 1;

        CompileError(String message) {
            super(message);
        }
    }

    /** Loads the submission's classes from memory, with assertions switched on. */
    private final class Loader extends ClassLoader {
        Loader() {
            super(LOADER, getPlatformClassLoader());
            setDefaultAssertionStatus(true);
        }

        @Override
        protected synchronized Class<?> loadClass(String name, boolean resolve)
                throws ClassNotFoundException {
            if (name.equals("grader.child.Exit")) {
                return Exit.class;
            }
            // Asking the parent first would cost an exception for each class of each test.
            if (classes == null || !(classes.get(name) instanceof String code)) {
                return super.loadClass(name, resolve);
            }
            Class<?> loaded = findLoadedClass(name);
            if (loaded != null) {
                return loaded;
            }
            byte[] bytes = code.getBytes(StandardCharsets.ISO_8859_1);
            if (code.contains("exit")) {
                bytes = Exit.redirect(bytes);
            }
            return defineClass(name, bytes, 0, bytes.length);
        }
    }
}
