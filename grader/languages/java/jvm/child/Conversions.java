package grader.child;

import java.io.File;
import java.lang.reflect.Array;
import java.lang.reflect.GenericArrayType;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.lang.reflect.TypeVariable;
import java.lang.reflect.WildcardType;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.Stack;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * Converts the test's values, which have no static types, to the types that the submission
 * declares.
 */
final class Conversions {
    /** The cost of what cannot be done. Costs add up, and the cheapest overload is chosen. */
    static final int NEVER = 1 << 20;

    private static final int AS_SUPERTYPE = 10;
    private static final int AS_OBJECT = 20;
    private static final List<Class<?>> FOR_INT = List.of(int.class, long.class, Integer.class,
            Long.class, double.class, Double.class, float.class, Float.class, short.class,
            Short.class, byte.class, Byte.class, BigInteger.class, BigDecimal.class);
    private static final List<Class<?>> FOR_FLOAT =
            List.of(double.class, Double.class, float.class, Float.class, BigDecimal.class);

    private final Table table;

    Conversions(Table table) {
        this.table = table;
    }

    int cost(Object value, Type type) {
        Class<?> raw = erasure(type);
        if (value == null) {
            return raw.isPrimitive() ? NEVER : raw == Object.class ? 1 : 0;
        }
        if (raw == Object.class) {
            return AS_OBJECT;
        }
        if (value instanceof Number number && !Program.owns(value.getClass())) {
            boolean whole = value instanceof Integer || value instanceof Long;
            boolean real = value instanceof Double;
            int rank = whole ? FOR_INT.indexOf(raw) : real ? FOR_FLOAT.indexOf(raw) : -1;
            if (rank >= 0) {
                Number made = number(number, raw);
                boolean exact = made instanceof Double || made instanceof Float
                        || !whole || made.longValue() == number.longValue();
                return exact ? rank : NEVER;
            }
        }
        if (Link.suits(value)) {
            return containerCost(value, type, raw);
        }
        if (raw.isInstance(value)) {
            return raw == value.getClass() ? 0 : AS_SUPERTYPE;
        }
        boolean possible = value instanceof Boolean && raw == boolean.class
                || value instanceof String text && text.length() == 1 && isCharacter(raw)
                || value instanceof Character && (raw == char.class || raw == String.class)
                || value instanceof Remote && raw.isInterface()
                || value instanceof Path && (raw == String.class || raw == File.class);
        return possible ? 1 : NEVER;
    }

    private int containerCost(Object value, Type type, Class<?> raw) {
        int cost = raw.isInstance(value) ? 0 : raw.isArray() ? 1 : 2;
        boolean sequence = Link.tagOf(value).equals("list");
        if (cost > 0 && (raw.isArray() ? !sequence : empty(value, raw) == null)) {
            return NEVER;
        }
        Type[] types = itemTypes(type);
        if (types.length == 1 && types[0] == Object.class) {
            return cost + AS_OBJECT;
        }
        Object[] items = Link.contents(value);
        int worst = 0;
        for (int index = 0; index < items.length && worst < NEVER; index++) {
            worst = Math.max(worst, cost(items[index], types[index % types.length]));
        }
        return cost + worst;
    }

    /** A value that does not fit is returned as it is, and fails where Java checks it. */
    Object convert(Object value, Type type) {
        Class<?> raw = erasure(type);
        if (value == null || raw == Object.class || cost(value, type) >= NEVER) {
            return value;
        }
        if (Link.suits(value)) {
            return container(value, type, raw);
        }
        if (raw.isInstance(value) || value instanceof Boolean) {
            return value;
        }
        if (value instanceof Number number) {
            return number(number, raw);
        }
        if (value instanceof Remote remote) {
            return remote.implementing(raw);
        }
        String text = value.toString();
        return isCharacter(raw) ? (Object) text.charAt(0) : raw == File.class ? new File(text) : text;
    }

    /** {@code types} repeats: a map's keys and values alternate. */
    List<Object> items(List<Object> items, Type[] types) {
        List<Object> converted = new ArrayList<>(items.size());
        for (Object item : items) {
            converted.add(convert(item, types[converted.size() % types.length]));
        }
        return converted;
    }

    /** From now on, {@code form} is the container on this side. */
    void rebind(Link link, Object form) {
        link.become(form);
        table.put(link.number, form);
    }

    private Object container(Object value, Type type, Class<?> raw) {
        Type[] types = itemTypes(type);
        Link link = table.linkOf(value);
        Object[] before = Link.contents(value);
        List<Object> items = items(Arrays.asList(before), types);
        boolean fits = raw.isInstance(value);
        for (int index = 0; index < before.length; index++) {
            fits &= Link.same(before[index], items.get(index));
        }
        Object form = fits ? value : filled(value, raw, items);
        if (link != null) {
            if (!fits) {
                rebind(link, form);
                link.seen = Link.contents(form);
            }
            link.types = form.getClass().isArray() ? link.types : types;
        }
        return form;
    }

    private static Object filled(Object value, Class<?> raw, List<Object> items) {
        if (raw.isArray()) {
            Object array = Array.newInstance(raw.getComponentType(), items.size());
            for (int index = 0; index < items.size(); index++) {
                Array.set(array, index, items.get(index));
            }
            return array;
        }
        Object made = empty(value, raw);
        if (made instanceof Map || made instanceof Set) {
            new Link(0, made, null).update(List.of(), items);
        } else {
            new Link(0, made, null).splice(0, 0, items);
        }
        return made;
    }

    /** A container of the same kind as {@code value} that is a {@code raw}, or null. */
    private static Object empty(Object value, Class<?> raw) {
        Object[] choices = switch (Link.tagOf(value)) {
            case "dict" -> new Object[] {new LinkedHashMap<>(), new TreeMap<>()};
            case "set" -> new Object[] {new LinkedHashSet<>(), new TreeSet<>()};
            default -> new Object[] {
                new ArrayList<>(), new LinkedList<>(), new ArrayDeque<>(), new Stack<>()
            };
        };
        for (Object choice : choices) {
            if (raw.isInstance(choice)) {
                return choice;
            }
        }
        return null;
    }

    private static Number number(Number value, Class<?> raw) {
        return switch (raw.getSimpleName()) {
            case "int", "Integer" -> (Number) value.intValue();
            case "long", "Long" -> (Number) value.longValue();
            case "short", "Short" -> (Number) value.shortValue();
            case "byte", "Byte" -> (Number) value.byteValue();
            case "float", "Float" -> (Number) value.floatValue();
            case "BigInteger" -> BigInteger.valueOf(value.longValue());
            case "BigDecimal" -> new BigDecimal(value.toString());
            default -> (Number) value.doubleValue();
        };
    }

    private static boolean isCharacter(Class<?> raw) {
        return raw == char.class || raw == Character.class;
    }

    private static Type[] itemTypes(Type type) {
        if (type instanceof GenericArrayType array) {
            return new Type[] {array.getGenericComponentType()};
        }
        if (type instanceof ParameterizedType generic) {
            return generic.getActualTypeArguments();
        }
        Class<?> raw = erasure(type);
        return new Type[] {raw.isArray() ? raw.getComponentType() : Object.class};
    }

    private static Class<?> erasure(Type type) {
        if (type instanceof Class<?> raw) {
            return raw;
        }
        if (type instanceof ParameterizedType generic) {
            return (Class<?>) generic.getRawType();
        }
        if (type instanceof GenericArrayType array) {
            return erasure(array.getGenericComponentType()).arrayType();
        }
        return erasure(type instanceof TypeVariable<?> variable
                ? variable.getBounds()[0]
                : ((WildcardType) type).getUpperBounds()[0]);
    }
}
