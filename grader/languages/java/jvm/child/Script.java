package grader.child;

import grader.wire.Json;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.lang.reflect.Constructor;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.charset.StandardCharsets;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * The main class of a JVM that runs one class's {@code main}, as {@code java} would, and then ends.
 * Its standard streams are real. The other end is {@code languages/java/console.py}.
 */
public final class Script {
    private static final int LONGEST_MESSAGE = 2000;

    /** Given up when the program fails, to make room for saying so if the heap is full. */
    private static byte[] reserve = new byte[1 << 18];

    private Script() {}

    public static void main(String[] given) throws IOException {
        Map<String, Object> request = Json.parse(given[0].getBytes(StandardCharsets.US_ASCII));
        String[] arguments = Json.array(request.get("arguments")).toArray(new String[0]);
        Program program = new Program((String) request.get("folder"));
        program.forget();
        new FileOutputStream(FileDescriptor.err).write(0);
        try {
            run(program.mainClassOf((String) request.get("file")), arguments);
        } catch (Throwable error) {
            reserve = null;
            System.out.flush();
            report(program.explain(error));
            System.exit(1);
        }
        System.out.flush();
    }

    /** Since Java 25, {@code main} need not be static, nor take the arguments. */
    private static void run(Class<?> kind, String[] arguments) throws ReflectiveOperationException {
        Method main = find(kind, String[].class);
        if (main == null && Runtime.version().feature() >= 25) {
            main = find(kind);
        }
        boolean isStatic = main != null && Modifier.isStatic(main.getModifiers());
        if (main == null || !isStatic && Runtime.version().feature() < 25) {
            throw new Builtin("ImportError", "`" + kind.getSimpleName()
                    + "` has no method `public static void main(String[] args)`.");
        }
        Object instance = null;
        if (!isStatic) {
            Constructor<?> constructor = kind.getDeclaredConstructor();
            constructor.setAccessible(true);
            instance = constructor.newInstance();
        }
        main.setAccessible(true);
        main.invoke(instance, main.getParameterCount() == 0 ? null : new Object[] {arguments});
    }

    private static Method find(Class<?> kind, Class<?>... parameters) {
        for (Class<?> owner = kind; owner != null; owner = owner.getSuperclass()) {
            try {
                return owner.getDeclaredMethod("main", parameters);
            } catch (NoSuchMethodException absent) {
                continue;
            }
        }
        return null;
    }

    private static void report(Throwable error) throws IOException {
        boolean isOurs = error instanceof Builtin || error instanceof Program.CompileError;
        String message = Errors.message(error);
        if (message == null) {
            message = "";
        }
        Map<String, Object> report = new LinkedHashMap<>();
        report.put("cause", isOurs ? "missing" : causeOf(error));
        report.put("name", isOurs ? "" : error.getClass().getSimpleName());
        report.put("message", message.substring(0, Math.min(message.length(), LONGEST_MESSAGE)));
        report.put("frames", Errors.frames(error));
        StringBuilder line = new StringBuilder("\0");
        Json.write(report, line);
        byte[] bytes = line.append('\n').toString().getBytes(StandardCharsets.UTF_8);
        new FileOutputStream(FileDescriptor.err).write(bytes);
    }

    private static String causeOf(Throwable error) {
        if (error instanceof OutOfMemoryError) {
            return "memory";
        }
        return "NotImplementedError".equals(Errors.builtinFor(error)) ? "unwritten" : "error";
    }
}
