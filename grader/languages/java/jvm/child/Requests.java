package grader.child;

import grader.wire.Json;
import java.io.IOException;
import java.lang.reflect.Executable;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Properties;
import java.util.TimeZone;

/**
 * Carries out the test's requests on the submission, such as an import, a field access or a call.
 */
final class Requests {
    /** What Python calls for {@code Stack[int]}. Type arguments mean nothing at run time. */
    private static final String SUBSCRIPT = "__class_getitem__";

    private final Table table;
    private final Streams streams;
    private final Members members;
    private final Operations operations;
    private final Properties properties = (Properties) System.getProperties().clone();
    private final Locale locale = Locale.getDefault();
    private final int threads = Thread.activeCount();
    private Program program;
    private Observer observer;

    Requests(Table table, Conversions conversions, Streams streams) {
        this.table = table;
        this.streams = streams;
        members = new Members(conversions);
        operations = new Operations(members);
    }

    Program program() {
        return program;
    }

    /** Where the method that ran last is declared, or null. */
    StackTraceElement lastCalled() {
        return program.place(members.lastCalled());
    }

    /** {@code extras} takes the further keys of the reply. */
    Object perform(Map<String, Object> request, List<Object> given, Map<String, Object> extras)
            throws Throwable {
        Object first = given.isEmpty() ? null : given.get(0);
        String op = (String) request.get("op");
        switch (op) {
            case "open":
                streams.catchDescriptors();
                program = new Program((String) first);
                observer = new Observer(Json.array(request.get("watch")));
                return null;
            case "reset":
                reset();
                return false;
            case "sync":
                return null;
            case "finish":
                extras.put("clean", Thread.activeCount() <= threads && streams.areOpen());
                extras.put("observed", observer.isWatching() ? observer.report() : probesReport());
                streams.renew();
                table.clear();
                return first;
            case "import":
                return program.load((String) first);
            case "exports":
                return ((Source) first).exports();
            case "get":
                return get(first, (String) given.get(1));
            case "set":
                members.set(holder(first), (String) given.get(1), given.get(2));
                return null;
            case "call":
                return call(first, (String) given.get(1), given);
            case "operate":
                return operations.apply((String) first, given.get(1), rest(given, 2));
            case "names":
                return new Tuple(Members.names(Members.classOf(holder(first))).toArray());
            case "copy":
                return members.copy(first);
            case "locate":
                return locate(first, (String) given.get(1));
            default:
                throw new Builtin("TypeError", "`" + op + "` has no meaning for a Java program");
        }
    }

    /** Whether a request calls a {@code main} method, which may end with an exit. */
    static boolean callsMain(Map<String, Object> request, List<Object> given) {
        if (!request.get("op").equals("call")) {
            return false;
        }
        Object name = given.get(0) instanceof Bound method ? method.name : given.get(1);
        return "main".equals(name);
    }

    private void reset() throws IOException {
        table.clear();
        program.forget();
        observer.renew();
        streams.renew();
        if (System.getProperty("user.timezone") != null) {
            TimeZone.setDefault(null);
        }
        System.setProperties((Properties) properties.clone());
        Locale.setDefault(locale);
        Thread.interrupted();
    }

    /** What the probes saw, if diagnosis has put some into the program. */
    private Object probesReport() throws ReflectiveOperationException {
        Class<?> probes = program.isRead() ? program.classNamed("GraderProbes") : null;
        return probes == null ? null : probes.getMethod("report").invoke(null);
    }

    /** A module's functions and variables are the static members of its file's class. */
    private static Object holder(Object target) throws ClassNotFoundException {
        return target instanceof Source source ? source.mainClass() : target;
    }

    private Object get(Object target, String name) throws Throwable {
        if (target instanceof Class && name.equals(SUBSCRIPT)) {
            return new Bound(target, name);
        }
        if (!(target instanceof Source source)) {
            return members.get(target, name);
        }
        Class<?> found = program.classNamed(name);
        if (found != null) {
            return found;
        }
        if (source.mainClass() != null && Members.has(source.mainClass(), name)) {
            return members.get(source.mainClass(), name);
        }
        throw new Builtin(
                "AttributeError", "module '" + source.name + "' has no attribute '" + name + "'");
    }

    private Object call(Object target, String name, List<Object> given) throws Throwable {
        List<Object> keywords = Json.array(given.get(2));
        Object[] values = rest(given, 3);
        if (name == null && target instanceof Bound method) {
            name = method.name;
            target = method.target;
        }
        if (name == null) {
            return members.callItself(target, values, keywords);
        }
        if (name.equals(SUBSCRIPT)) {
            return target;
        }
        Object result = members.call(holder(target), name, values, keywords);
        observer.saw(target, name, values);
        return result;
    }

    private Object locate(Object target, String name) {
        if (target instanceof Bound method) {
            return locate(method.target, method.name);
        }
        List<Executable> found = new ArrayList<>();
        Class<?> kind = Members.classOf(target);
        if (name == null) {
            found.addAll(List.of(kind.getDeclaredConstructors()));
        } else {
            found.addAll(Members.methods(kind, Operations.methodBehind(name)));
        }
        // Of several overloads, the one that ran last is the likeliest.
        if (members.lastCalled() != null && found.contains(members.lastCalled())) {
            found.add(0, members.lastCalled());
        }
        StackTraceElement place = found.isEmpty() ? null : program.place(found.get(0));
        return place == null ? null : new Tuple(place.getFileName(), place.getLineNumber());
    }

    private static Object[] rest(List<Object> given, int start) {
        return given.subList(start, given.size()).toArray();
    }
}
