package grader.child;

import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/**
 * Checks, while the tests run, that a method which must store its argument in a linked node does
 * so. It reports the fields that hold the argument outside any node.
 */
final class Observer {
    private static final int CALLS = 8;
    private static final int OBJECTS = 400;

    private final List<Object> watched;
    private final Map<String, List<String>> unlinked = new TreeMap<>();
    private int calls;

    /** {@code watched} names methods as {@code Class.method}. */
    Observer(List<Object> watched) {
        this.watched = watched;
    }

    boolean isWatching() {
        return !watched.isEmpty();
    }

    void renew() {
        calls = 0;
        unlinked.clear();
    }

    /** By method, the fields that held an element outside any node. Null if there are none. */
    Object report() {
        return unlinked.isEmpty() ? null : unlinked;
    }

    void saw(Object target, String name, Object[] arguments) {
        if (watched.isEmpty() || calls >= CALLS || arguments.length == 0 || arguments[0] == null) {
            return;
        }
        String method = target.getClass().getSimpleName() + "." + Names.java(name);
        if (!watched.contains(method)) {
            return;
        }
        calls++;
        List<String> holders = new ArrayList<>();
        try {
            for (Field field : fields(target.getClass())) {
                Search search = new Search(target, arguments[0]);
                search.from(field.get(target));
                if (search.inNode || search.gaveUp) {
                    return;
                }
                if (search.found) {
                    holders.add(field.getName());
                }
            }
        } catch (IllegalAccessException | RuntimeException unreadable) {
            return;
        }
        // An element that is nowhere is lost, which is for the tests to show.
        if (!holders.isEmpty()) {
            unlinked.put(method, holders);
        }
    }

    private static List<Field> fields(Class<?> kind) {
        List<Field> fields = new ArrayList<>();
        for (; kind != null && Program.owns(kind); kind = kind.getSuperclass()) {
            for (Field field : kind.getDeclaredFields()) {
                if (!field.getType().isPrimitive() && field.trySetAccessible()) {
                    fields.add(field);
                }
            }
        }
        return fields;
    }

    /** A node is an object of the program that can point to another of its kind. */
    private static boolean isNode(Object value) {
        for (Field field : fields(value.getClass())) {
            if (Program.owns(field.getType()) && field.getType().isInstance(value)) {
                return true;
            }
        }
        return false;
    }

    /** Searches for the element among all the objects that can be reached from one field. */
    private static final class Search {
        private final Set<Object> visited = Collections.newSetFromMap(new IdentityHashMap<>());
        private final Object element;
        private boolean found;
        private boolean inNode;
        private boolean gaveUp;

        Search(Object owner, Object element) {
            this.element = element;
            visited.add(owner);
        }

        void from(Object value) throws IllegalAccessException {
            found |= value == element;
            if (value == null || value == element || gaveUp || !visited.add(value)) {
                return;
            }
            gaveUp = visited.size() > OBJECTS;
            for (Field field : fields(value.getClass())) {
                Object held = field.get(value);
                inNode |= Link.same(element, held) && isNode(value);
                from(held);
            }
            if (!Program.owns(value.getClass()) && Link.suits(value)) {
                for (Object item : Link.contents(value)) {
                    from(item);
                }
            }
        }
    }
}
