package grader.child;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;

/**
 * Carries out Python's operators and built-in functions by calling the methods that mean the same
 * in Java.
 */
final class Operations {
    static final Object NOT_IMPLEMENTED = new Object();

    /** An operation, how many operands it has, and the methods that may serve, best first. */
    private static final Object[][] BY_METHOD = {
        {"length", 0, "size", "length"},
        {"contains", 1, "contains", "containsKey"},
        {"get-item", 1, "get"},
        {"set-item", 2, "set", "put"},
        {"add", 1, "plus", "add"},
        {"subtract", 1, "minus", "subtract"},
        {"multiply", 1, "times", "multiply"},
        {"divide", 1, "dividedBy", "divide"},
        {"negate", 0, "negate"},
        {"absolute", 0, "abs"},
        {"float", 0, "doubleValue"},
        {"int", 0, "intValue"},
        {"less", 1, "compareTo"},
        {"at-most", 1, "compareTo"},
        {"greater", 1, "compareTo"},
        {"at-least", 1, "compareTo"},
    };

    /** By a class's name, because each test loads the class anew. */
    private static final Map<String, List<String>> OFFERED = new HashMap<>();

    private final Members members;

    Operations(Members members) {
        this.members = members;
    }

    static List<String> offeredBy(Class<?> kind) {
        if (kind.isSynthetic()) {
            return findOffered(kind);
        }
        if (!OFFERED.containsKey(kind.getName())) {
            OFFERED.put(kind.getName(), findOffered(kind));
        }
        return OFFERED.get(kind.getName());
    }

    private static List<String> findOffered(Class<?> kind) {
        List<String> offered = new ArrayList<>(List.of("text", "show"));
        if (kind == Bound.class || kind.isSynthetic()) {
            offered.add("call");
        }
        if (kind == Bound.class || Throwable.class.isAssignableFrom(kind)) {
            return offered;
        }
        // Without these, a proxy is compared and hashed by its identity, with no message sent.
        if (!kind.isEnum() && overrides(kind, "equals")) {
            offered.add("equals");
        }
        if (!kind.isEnum() && (offered.contains("equals") || overrides(kind, "hashCode"))) {
            offered.add("hash");
        }
        if (Iterator.class.isAssignableFrom(kind)) {
            offered.addAll(List.of("iterate", "next"));
        } else if (Map.class.isAssignableFrom(kind) || Members.takes(kind, "iterator", 0)) {
            offered.add("iterate");
        }
        for (Object[] row : BY_METHOD) {
            if (methodFor(kind, row) != null) {
                offered.add((String) row[0]);
            }
        }
        if (offered.contains("length")) {
            offered.add("truth");
        }
        return offered;
    }

    private static boolean overrides(Class<?> kind, String name) {
        for (Method method : Members.methods(kind, name)) {
            Class<?>[] types = method.getParameterTypes();
            if (method.getDeclaringClass() != Object.class
                    && (name.equals("equals")
                            ? types.length == 1 && types[0] == Object.class
                            : types.length == 0)) {
                return true;
            }
        }
        return false;
    }

    private static String methodFor(Class<?> kind, Object[] row) {
        for (int index = 2; index < row.length; index++) {
            if (Members.takes(kind, (String) row[index], (int) row[1])) {
                return (String) row[index];
            }
        }
        return null;
    }

    /** The method that a special method of Python stands for. Other names stay. */
    static String methodBehind(String name) {
        return switch (name) {
            case "__str__", "__repr__" -> "toString";
            case "__eq__", "__ne__" -> "equals";
            case "__hash__" -> "hashCode";
            case "__lt__", "__le__", "__gt__", "__ge__" -> "compareTo";
            case "__len__" -> "size";
            case "__contains__" -> "contains";
            case "__iter__" -> "iterator";
            default -> name;
        };
    }

    Object apply(String operation, Object target, Object[] operands) throws Throwable {
        if (target instanceof Class<?> kind) {
            return onEnum(operation, kind, operands);
        }
        Class<?> kind = Members.classOf(target);
        switch (operation) {
            case "text":
                if (target instanceof Throwable error) {
                    return Errors.message(error) == null ? "" : Errors.message(error);
                }
                return text(target, Members.nameOf(kind) + "@0");
            case "show":
                return target instanceof Enum<?> constant
                        ? kind.getSimpleName() + "." + constant.name()
                        : text(target, "<" + Members.nameOf(kind) + " object at 0x0>");
            case "equals":
                return target.equals(operands[0]);
            case "hash":
                return target.hashCode();
            case "truth":
                return !Members.takes(kind, "isEmpty", 0)
                        || Boolean.FALSE.equals(members.call(target, "isEmpty"));
            case "iterate":
                if (target instanceof Map<?, ?> map) {
                    return map.keySet().iterator();
                }
                return target instanceof Iterator ? target : members.call(target, "iterator");
            case "next":
                if (!((Iterator<?>) target).hasNext()) {
                    throw new Builtin("StopIteration", null);
                }
                return ((Iterator<?>) target).next();
            default:
                return byMethod(operation, target, operands);
        }
    }

    /** Object's own text holds a hash, which would differ from run to run. */
    private static String text(Object target, String otherwise) {
        return overrides(target.getClass(), "toString")
                ? String.valueOf(target.toString()) : otherwise;
    }

    private Object byMethod(String operation, Object target, Object[] operands) throws Throwable {
        String name = null;
        for (Object[] row : BY_METHOD) {
            name = row[0].equals(operation) ? methodFor(Members.classOf(target), row) : name;
        }
        if (name == null) {
            return NOT_IMPLEMENTED;
        }
        if (!name.equals("compareTo")) {
            return members.call(target, name, operands);
        }
        if (!members.accepts(target, name, operands)
                || !(members.call(target, name, operands) instanceof Number order)) {
            return NOT_IMPLEMENTED;
        }
        double sign = order.doubleValue();
        return switch (operation) {
            case "less" -> sign < 0;
            case "at-most" -> sign <= 0;
            case "greater" -> sign > 0;
            default -> sign >= 0;
        };
    }

    private static Object onEnum(String operation, Class<?> kind, Object[] operands)
            throws Throwable {
        // `getEnumConstants` would hide what the constructor throws.
        Class.forName(kind.getName(), true, kind.getClassLoader());
        Object[] constants = kind.getEnumConstants();
        switch (operation) {
            case "iterate":
                return new Tuple(constants);
            case "length":
                return constants.length;
            case "contains":
                return Arrays.asList(constants).contains(operands[0]);
            default:
                for (Object constant : constants) {
                    if (((Enum<?>) constant).name().equals(operands[0])) {
                        return constant;
                    }
                }
                throw new Builtin("KeyError", String.valueOf(operands[0]));
        }
    }
}
