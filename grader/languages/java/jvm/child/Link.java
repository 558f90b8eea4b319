package grader.child;

import java.lang.reflect.Array;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * An array, collection or map of which the test and the submission each hold a copy. It remembers
 * the contents that the test last saw, so that changes can be sent to keep the two copies equal.
 */
final class Link {
    final int number;

    /** The method that returned it, or null. */
    final StackTraceElement origin;

    /** Each object that has stood for it: a test's list becomes an array when one is wanted. */
    final List<Object> forms = new ArrayList<>();

    Object container;

    /** What the submission expects of its items, or of its keys and values. */
    Type[] types = {Object.class};

    /** Its contents as the other side knows them. */
    Object[] seen = {};

    Link(int number, Object container, StackTraceElement origin) {
        this.number = number;
        this.origin = origin;
        become(container);
    }

    void become(Object form) {
        container = form;
        forms.add(form);
        if (form.getClass().isArray()) {
            types = new Type[] {form.getClass().getComponentType()};
        }
    }

    /** A named class of the submission is its own thing, whatever it extends. */
    static boolean suits(Object value) {
        Class<?> kind = value.getClass();
        return kind.isArray()
                || (value instanceof Collection || value instanceof Map)
                        && (!Program.owns(kind) || kind.isAnonymousClass());
    }

    static String tagOf(Object container) {
        return container instanceof Map ? "dict" : container instanceof Set ? "set" : "list";
    }

    /** The items. Keys and values alternate. */
    static Object[] contents(Object container) {
        if (container instanceof Map<?, ?> map) {
            List<Object> flat = new ArrayList<>();
            for (Map.Entry<?, ?> entry : map.entrySet()) {
                flat.add(entry.getKey());
                flat.add(entry.getValue());
            }
            return flat.toArray();
        }
        if (container instanceof Collection<?> collection) {
            return collection.toArray();
        }
        Object[] items = new Object[Array.getLength(container)];
        for (int index = 0; index < items.length; index++) {
            items[index] = Array.get(container, index);
        }
        return items;
    }

    /** Identity, for {@code equals} would run the submission's code. Boxes are made anew. */
    static boolean same(Object one, Object other) {
        if (one == other) {
            return true;
        }
        if (one == null || other == null || Program.owns(one.getClass())) {
            return false;
        }
        if (one instanceof Map.Entry<?, ?> entry && other instanceof Map.Entry<?, ?> twin) {
            return same(entry.getKey(), twin.getKey()) && same(entry.getValue(), twin.getValue());
        }
        return (one instanceof Number || one instanceof Character || one instanceof Boolean)
                && one.equals(other);
    }

    /** Whether the container can take the change. Only an array's length is fixed in advance. */
    boolean hasRoom(int start, int stop, int arriving) {
        return !container.getClass().isArray() || stop - start == arriving;
    }

    @SuppressWarnings("unchecked")
    void splice(int start, int stop, List<Object> arriving) {
        if (container.getClass().isArray()) {
            for (int index = start; index < stop; index++) {
                Array.set(container, index, arriving.get(index - start));
            }
        } else if (container instanceof List) {
            List<Object> list = (List<Object>) container;
            // As gently as the test did it: a list of fixed size still takes `set`.
            int replaced = Math.min(stop - start, arriving.size());
            for (int index = 0; index < replaced; index++) {
                list.set(start + index, arriving.get(index));
            }
            if (stop - start > replaced) {
                list.subList(start + replaced, stop).clear();
            } else if (arriving.size() > replaced) {
                list.addAll(stop, arriving.subList(replaced, arriving.size()));
            }
        } else {
            List<Object> items = new ArrayList<>(Arrays.asList(seen));
            items.subList(start, stop).clear();
            items.addAll(start, arriving);
            ((Collection<Object>) container).clear();
            ((Collection<Object>) container).addAll(items);
        }
        // A queue may order the items its own way. The next scan then tells the other side.
        Object[] known = Arrays.copyOf(seen, seen.length - (stop - start) + arriving.size());
        System.arraycopy(arriving.toArray(), 0, known, start, arriving.size());
        System.arraycopy(seen, stop, known, start + arriving.size(), seen.length - stop);
        seen = known;
    }

    @SuppressWarnings("unchecked")
    void update(List<Object> leaving, List<Object> arriving) {
        if (container instanceof Map) {
            Map<Object, Object> map = (Map<Object, Object>) container;
            for (Object key : leaving) {
                map.remove(key);
            }
            for (int index = 0; index < arriving.size(); index += 2) {
                map.put(arriving.get(index), arriving.get(index + 1));
            }
        } else {
            Set<Object> set = (Set<Object>) container;
            for (Object item : leaving) {
                set.remove(item);
            }
            for (Object item : arriving) {
                set.add(item);
            }
        }
        seen = contents(container);
    }
}
