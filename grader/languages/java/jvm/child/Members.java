package grader.child;

import java.lang.reflect.Constructor;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Member;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/**
 * Finds and uses the submission's fields, methods and constructors, given the tests' names for
 * them.
 */
final class Members {
    private static final Map<Class<?>, Map<String, List<Method>>> METHODS = new HashMap<>();
    private static final Map<Class<?>, Method[]> DECLARED = new HashMap<>();

    private final Conversions conversions;
    private Executable lastCalled;

    Members(Conversions conversions) {
        this.conversions = conversions;
    }

    static synchronized void forget() {
        METHODS.clear();
        DECLARED.clear();
    }

    Executable lastCalled() {
        return lastCalled;
    }

    /** The class that holds a target's members. A constant with a body has its enum's. */
    static Class<?> classOf(Object target) {
        if (target instanceof Enum<?> constant) {
            return constant.getDeclaringClass();
        }
        return target instanceof Class<?> kind ? kind : target.getClass();
    }

    /** Free of addresses, which a lambda's class has in its name. */
    static String nameOf(Class<?> kind) {
        if (kind == Bound.class || kind.isSynthetic()) {
            return "function";
        }
        return kind.isAnonymousClass() ? "anonymous" : kind.getSimpleName();
    }

    /** The class, then its superclasses and interfaces, nearest first. */
    private static List<Class<?>> lineage(Class<?> kind) {
        List<Class<?>> line = new ArrayList<>();
        for (Class<?> each = kind; each != null; each = each.getSuperclass()) {
            line.add(each);
        }
        for (int index = 0; index < line.size(); index++) {
            for (Class<?> contract : line.get(index).getInterfaces()) {
                if (!line.contains(contract)) {
                    line.add(contract);
                }
            }
        }
        return line;
    }

    /** The overloads. A name with a leading underscore also finds private ones. */
    static synchronized List<Method> methods(Class<?> kind, String name) {
        METHODS.putIfAbsent(kind, new HashMap<>());
        List<Method> found = METHODS.get(kind).get(name);
        if (found == null) {
            found = new ArrayList<>();
            String wanted = Names.java(name);
            for (Class<?> owner : name.startsWith("__") ? List.<Class<?>>of() : lineage(kind)) {
                for (Method method : declared(owner)) {
                    if (Names.matches(wanted, method.getName())
                            && isOpen(method.getModifiers(), name)
                            && !(method.isSynthetic() && Program.owns(owner))
                            && !isOverridden(method, found)
                            && method.trySetAccessible()) {
                        found.add(method);
                    }
                }
            }
            METHODS.get(kind).put(name, found);
        }
        return found;
    }

    /** Without a copy of every method at each look-up. */
    private static synchronized Method[] declared(Class<?> owner) {
        if (!DECLARED.containsKey(owner)) {
            DECLARED.put(owner, owner.getDeclaredMethods());
        }
        return DECLARED.get(owner);
    }

    private static boolean isOverridden(Method method, List<Method> nearer) {
        for (Method other : nearer) {
            if (Arrays.equals(other.getParameterTypes(), method.getParameterTypes())) {
                return true;
            }
        }
        return false;
    }

    private static boolean isOpen(int modifiers, String name) {
        return name.startsWith("_") || !Modifier.isPrivate(modifiers);
    }

    private static Field field(Class<?> kind, String name) {
        String wanted = Names.java(name);
        for (Class<?> owner : name.startsWith("__") ? List.<Class<?>>of() : lineage(kind)) {
            for (Field field : owner.getDeclaredFields()) {
                if (Names.matches(wanted, field.getName())
                        && isOpen(field.getModifiers(), name)
                        && field.trySetAccessible()) {
                    return field;
                }
            }
        }
        return null;
    }

    private static Class<?> nested(Class<?> kind, String name) {
        for (Class<?> inner : kind.getDeclaredClasses()) {
            if (inner.getSimpleName().equals(name)) {
                return inner;
            }
        }
        return null;
    }

    static boolean has(Class<?> kind, String name) {
        return !methods(kind, name).isEmpty() || field(kind, name) != null
                || nested(kind, name) != null;
    }

    /** As the tests would write them. */
    static Set<String> names(Class<?> kind) {
        Set<String> names = new TreeSet<>();
        for (Class<?> owner : lineage(kind)) {
            if (Program.owns(owner)) {
                List<Member> all = new ArrayList<>(List.of(declared(owner)));
                all.addAll(List.of(owner.getDeclaredFields()));
                for (Member member : all) {
                    if (!member.isSynthetic()) {
                        String mark = Modifier.isPrivate(member.getModifiers()) ? "_" : "";
                        names.add(mark + Names.python(member.getName()));
                    }
                }
            }
        }
        return names;
    }

    static List<String> staticNames(Class<?> kind) {
        List<String> found = new ArrayList<>();
        for (String name : names(kind)) {
            List<Method> methods = methods(kind, name);
            Member member = methods.isEmpty() ? field(kind, name) : methods.get(0);
            if (member != null && Modifier.isStatic(member.getModifiers()) && !name.startsWith("_")) {
                found.add(name);
            }
        }
        return found;
    }

    Object get(Object target, String name) throws Throwable {
        Class<?> kind = classOf(target);
        boolean ofClass = target instanceof Class;
        if (target instanceof Enum<?> constant && name.equals("name")) {
            return constant.name();
        }
        boolean callable = !methods(kind, name).isEmpty();
        if (callable && !name.startsWith("_")) {
            // A record's component reads as a dataclass's field does.
            boolean component = !ofClass && kind.isRecord() && field(kind, "_" + name) != null;
            return component ? call(target, name) : new Bound(target, name);
        }
        Field field = field(kind, name);
        if (field != null && (!ofClass || Modifier.isStatic(field.getModifiers()))) {
            return field.get(ofClass ? null : target);
        }
        if (callable) {
            return new Bound(target, name);
        }
        for (String getter : new String[] {"get_" + name, "is_" + name}) {
            if (!ofClass && !name.startsWith("_") && takes(kind, getter, 0)) {
                return call(target, getter);
            }
        }
        if (nested(kind, name) != null) {
            return nested(kind, name);
        }
        throw absent(kind, name);
    }

    void set(Object target, String name, Object value) throws Throwable {
        Class<?> kind = classOf(target);
        Field field = field(kind, name);
        if (field == null && takes(kind, "set_" + name, 1)) {
            call(target, "set_" + name, value);
        } else if (field == null) {
            throw absent(kind, name);
        } else if (Modifier.isFinal(field.getModifiers())) {
            throw new Builtin("AttributeError", "`" + field.getName() + "` is final");
        } else {
            field.set(target, conversions.convert(value, field.getGenericType()));
        }
    }

    static boolean takes(Class<?> kind, String name, int count) {
        for (Method method : methods(kind, name)) {
            if (method.getParameterCount() == count) {
                return true;
            }
        }
        return false;
    }

    private static Builtin absent(Class<?> kind, String name) {
        String member = "`" + (name.startsWith("__") ? name : Names.java(name)) + "`";
        return new Builtin("AttributeError", !methods(kind, "_" + name).isEmpty()
                ? member + " of " + nameOf(kind) + " is private"
                : nameOf(kind) + " has no method or field " + member);
    }

    Object call(Object target, String name, Object... values) throws Throwable {
        return call(target, name, values, List.of());
    }

    /** The last values are those of {@code keywords}. */
    Object call(Object target, String name, Object[] values, List<Object> keywords)
            throws Throwable {
        Class<?> kind = classOf(target);
        List<Method> overloads = methods(kind, name);
        if (overloads.isEmpty()) {
            throw absent(kind, name);
        }
        if (target instanceof Class) {
            List<Method> statics = new ArrayList<>();
            for (Method method : overloads) {
                if (Modifier.isStatic(method.getModifiers())) {
                    statics.add(method);
                }
            }
            if (statics.isEmpty() && values.length > 0 && kind.isInstance(values[0])) {
                return call(values[0], name, Arrays.copyOfRange(values, 1, values.length), keywords);
            }
            if (statics.isEmpty()) {
                throw new Builtin("TypeError", "`" + Names.java(name) + "` must be static");
            }
            overloads = statics;
        }
        return invoke(target, new Overloads(conversions, values, keywords).choose(overloads));
    }

    /** Whether some overload takes these values. */
    boolean accepts(Object target, String name, Object... values) {
        return new Overloads(conversions, values, List.of()).anyFits(methods(classOf(target), name));
    }

    /** Calls a class, which makes an instance, or else a lambda. */
    Object callItself(Object target, Object[] values, List<Object> keywords) throws Throwable {
        if (!(target instanceof Class<?> kind)) {
            for (Method method : declared(target.getClass())) {
                if (!Modifier.isPrivate(method.getModifiers())) {
                    return call(target, method.getName(), values, keywords);
                }
            }
            throw new Builtin("TypeError", nameOf(target.getClass()) + " cannot be called");
        }
        List<Constructor<?>> constructors = new ArrayList<>();
        for (Constructor<?> each : kind.getDeclaredConstructors()) {
            if (!Modifier.isPrivate(each.getModifiers()) && each.trySetAccessible()) {
                constructors.add(each);
            }
        }
        if (constructors.isEmpty() || Modifier.isAbstract(kind.getModifiers())) {
            throw new Builtin("TypeError", nameOf(kind) + " is abstract, or has no public constructor");
        }
        return invoke(null, new Overloads(conversions, values, keywords).choose(constructors));
    }

    /** By a public {@code clone} or {@code copy}, or else by a copy constructor. */
    Object copy(Object target) throws Throwable {
        for (String name : new String[] {"copy", "clone"}) {
            if (takes(classOf(target), name, 0)) {
                return call(target, name);
            }
        }
        return callItself(classOf(target), new Object[] {target}, List.of());
    }

    private Object invoke(Object target, Overloads.Call call) throws Throwable {
        lastCalled = call.code;
        try {
            return call.code instanceof Method method
                    ? method.invoke(target, call.arguments)
                    : ((Constructor<?>) call.code).newInstance(call.arguments);
        } catch (InvocationTargetException wrapped) {
            throw wrapped.getCause();
        }
    }
}
