package grader.child;

import grader.wire.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;

/**
 * Translates exceptions between Java and the test. A test sees a Java exception under its own name,
 * as a subclass of the matching Python exception.
 */
final class Errors {
    private static final int FRAMES = 12;

    private Errors() {}

    /** The builtin classes that one of the JDK's stands on. Empty if it only has its parent's. */
    static List<String> basesOf(Class<?> kind) {
        return switch (kind.getName()) {
            case "java.lang.Throwable" -> List.of("Exception");
            case "java.lang.IllegalArgumentException",
                    "java.util.InputMismatchException" -> List.of("ValueError");
            case "java.lang.NullPointerException", "java.lang.ClassCastException",
                    "java.lang.ArrayStoreException",
                    "java.lang.UnsupportedOperationException" -> List.of("TypeError");
            case "java.lang.IndexOutOfBoundsException",
                    "java.util.EmptyStackException" -> List.of("IndexError");
            case "java.util.NoSuchElementException" -> List.of("IndexError", "KeyError");
            case "java.lang.ArithmeticException" -> List.of("ZeroDivisionError");
            case "java.lang.RuntimeException" -> List.of("RuntimeError");
            case "java.io.FileNotFoundException",
                    "java.nio.file.NoSuchFileException" -> List.of("FileNotFoundError");
            case "java.io.IOException", "java.io.UncheckedIOException" -> List.of("OSError");
            case "java.lang.StackOverflowError" -> List.of("RecursionError");
            case "java.lang.AssertionError" -> List.of("AssertionError");
            case "grader.child.Program$CompileError" -> List.of("SyntaxError");
            default -> List.of();
        };
    }

    /** The builtin class that takes this exception's place altogether, or null. */
    static String builtinFor(Throwable error) {
        if (error instanceof Builtin builtin) {
            return builtin.type;
        }
        if (error instanceof Exit) {
            return "SystemExit";
        }
        // A stub throws it itself. An unmodifiable collection throws it from the library.
        StackTraceElement[] trace = error.getStackTrace();
        boolean stub = error.getClass() == UnsupportedOperationException.class
                && trace.length > 0
                && isOwn(trace[0]);
        return stub ? "NotImplementedError" : null;
    }

    static String message(Throwable error) {
        String message;
        try {
            message = error.getMessage();
        } catch (RuntimeException | StackOverflowError broken) {
            return null;
        }
        if (message == null && error.getClass() == NoSuchElementException.class) {
            StackTraceElement[] trace = error.getStackTrace();
            boolean reading = trace.length > 0 && trace[0].getClassName().equals("java.util.Scanner");
            return reading ? "the Scanner has no input left" : null;
        }
        // The JVM adds each class's module and loader, with an address.
        boolean wordy = error instanceof ClassCastException && message != null
                && message.contains(" loader ") && message.contains(" (");
        return wordy ? asDeclared(message.substring(0, message.indexOf(" ("))) : message;
    }

    /** The JVM's {@code [LSet;} is {@code Set[]}. */
    private static String asDeclared(String message) {
        List<String> words = new ArrayList<>();
        for (String word : message.split(" ")) {
            int depth = word.lastIndexOf('[') + 1;
            boolean array = word.startsWith("L", depth) && depth > 0 && word.endsWith(";");
            words.add(array ? word.substring(depth + 1, word.length() - 1) + "[]".repeat(depth) : word);
        }
        return String.join(" ", words);
    }

    /** The submission's own frames, outermost first. */
    static List<Object> frames(Throwable error) {
        List<Object> frames = new ArrayList<>();
        for (StackTraceElement frame : error.getStackTrace()) {
            if (isOwn(frame) && frames.size() < FRAMES) {
                frames.add(0, Json.of(Program.fileOf(frame), frame.getLineNumber(), function(frame)));
            }
        }
        return frames;
    }

    private static boolean isOwn(StackTraceElement frame) {
        return Program.LOADER.equals(frame.getClassLoaderName());
    }

    private static String function(StackTraceElement frame) {
        String name = frame.getMethodName();
        if (name.startsWith("lambda$") && name.lastIndexOf('$') > name.indexOf('$')) {
            return name.substring(name.indexOf('$') + 1, name.lastIndexOf('$'));
        }
        if (name.equals("<clinit>")) {
            return "static initializer";
        }
        String owner = frame.getClassName();
        int start = Math.max(owner.lastIndexOf('$'), owner.lastIndexOf('.')) + 1;
        return name.equals("<init>") ? owner.substring(start) : name;
    }

    /** Puts an exception of the library's down to a method of the submission. */
    static RuntimeException at(StackTraceElement place, RuntimeException error) {
        if (place != null) {
            StackTraceElement library = new StackTraceElement("", "", null, -1);
            error.setStackTrace(new StackTraceElement[] {library, place});
        }
        return error;
    }

    /** Explains what a container threw when the test's change reached it. */
    static Throwable refusal(Link link, Throwable thrown) {
        if (!(thrown instanceof UnsupportedOperationException) || !frames(thrown).isEmpty()) {
            return thrown;
        }
        String kind = link.container instanceof Map ? "map" : Link.tagOf(link.container);
        return at(link.origin, new UnsupportedOperationException(
                "the test changed a " + kind + " that your code gave it, and that " + kind
                        + " does not allow the change. Return a modifiable copy."));
    }

    /** What the submission catches when a callback of the test raises. */
    static RuntimeException fromTest(Object raised) {
        if (raised instanceof RuntimeException own) {
            return own;
        }
        if (!(raised instanceof Remote error)) {
            return new IllegalStateException((Throwable) raised);
        }
        String message = error.detail instanceof String text ? text : error.type;
        return switch (error.type) {
            case "ValueError" -> new IllegalArgumentException(message);
            case "IndexError" -> new IndexOutOfBoundsException(message);
            case "KeyError", "StopIteration" -> new NoSuchElementException(message);
            case "ZeroDivisionError" -> new ArithmeticException(message);
            default -> new IllegalStateException(message);
        };
    }
}
