package grader.child;

import grader.wire.Json;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.lang.reflect.Constructor;
import java.lang.reflect.Executable;
import java.lang.reflect.InvocationTargetException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The compiled submission, loaded from the description that {@code grader.compiler.Build} made. */
final class Program {
    static final String LOADER = "submission";
    private static final String BUILD = ".grader-build.json";
    private static final String UNBUILT = " could not be compiled";

    /** The file of each top-level class, by its full name. A JVM only ever has one program. */
    private static Map<String, Object> origins = Map.of();

    private final File folder;
    private final List<URL> libraries = new ArrayList<>();
    private final Map<String, Source> sources = new HashMap<>();
    private Map<String, Object> classes;
    private Map<String, Object> files;
    private Map<String, Object> errors = Map.of();
    private Map<String, Object> places;
    private List<Object> modules;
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
            modules = Json.array(build.get("modules"));
            origins = Json.object(build.get("origins"));
            for (Object jar : Json.array(build.get("libraries"))) {
                libraries.add(new File(folder, (String) jar).toURI().toURL());
            }
            loader.addLibraries();
        }
    }

    boolean isRead() {
        return classes != null;
    }

    static boolean owns(Class<?> kind) {
        return kind.getClassLoader() instanceof Loader;
    }

    /** A frame names its file without the folder. */
    static String fileOf(StackTraceElement frame) {
        String owner = frame.getClassName();
        int nested = owner.indexOf('$');
        Object file = origins.get(nested < 0 ? owner : owner.substring(0, nested));
        return file instanceof String path && path.endsWith("/" + frame.getFileName())
                ? path : frame.getFileName();
    }

    /** A new loader gives each class fresh static fields. */
    void forget() {
        loader = new Loader();
        loader.addLibraries();
        sources.clear();
        Members.forget();
        Thread.currentThread().setContextClassLoader(loader);
    }

    Source load(String module) throws IOException {
        if (classes == null) {
            read();
        }
        for (Object each : modules) {
            String file = (String) each;
            if (Names.isModuleOf(module, file)) {
                if (errors.containsKey(file)) {
                    throw errorOf(file);
                }
                sources.putIfAbsent(module, new Source(this, module, Json.array(files.get(file))));
                return sources.get(module);
            }
        }
        throw new Builtin("ModuleNotFoundError", "No module named '" + module + "'");
    }

    /** The class that a file is named after. */
    Class<?> mainClassOf(String file) throws IOException, ClassNotFoundException {
        read();
        if (errors.containsKey(file)) {
            throw errorOf(file);
        }
        String name = file.substring(file.lastIndexOf('/') + 1, file.lastIndexOf('.'));
        for (Map.Entry<String, Object> origin : origins.entrySet()) {
            if (origin.getValue().equals(file) && ("." + origin.getKey()).endsWith("." + name)) {
                return loader.loadClass(origin.getKey());
            }
        }
        throw new Builtin("ImportError", "`" + file + "` does not define `" + name + "`.");
    }

    /** A top-level class of any file, or null. Of two in different packages, the earlier file's. */
    Class<?> classNamed(String name) throws ClassNotFoundException {
        for (Object file : modules) {
            for (Map.Entry<String, Object> origin : origins.entrySet()) {
                if (origin.getValue().equals(file) && ("." + origin.getKey()).endsWith("." + name)) {
                    return loader.loadClass(origin.getKey());
                }
            }
        }
        return null;
    }

    StackTraceElement place(Executable code) {
        if (code == null || !owns(code.getDeclaringClass())) {
            return null;
        }
        String owner = code.getDeclaringClass().getSimpleName();
        String name = code instanceof Constructor ? "<init>" : code.getName();
        String home = code.getDeclaringClass().getPackageName();
        String prefix = home.isEmpty() ? "" : home + ".";
        List<Object> place = Json.array(
                places.get(prefix + owner + "." + name + "/" + code.getParameterCount()));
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

    /** Loads the submission's classes from memory, and the course's jars, with assertions on. */
    private final class Loader extends URLClassLoader {
        Loader() {
            super(LOADER, new URL[0], getPlatformClassLoader());
            setDefaultAssertionStatus(true);
        }

        void addLibraries() {
            for (URL jar : libraries) {
                addURL(jar);
            }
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
