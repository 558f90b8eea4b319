package grader.child;

import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * The objects that the test and the submission share, by the numbers that messages use for them.
 * This side gives out the even numbers. The table is cleared between tests.
 */
final class Table {
    final Map<Integer, Link> links = new LinkedHashMap<>();
    private final Map<Integer, Object> objects = new HashMap<>();
    private final Map<Object, Integer> numbers = new IdentityHashMap<>();
    private int next = 2;

    void clear() {
        links.clear();
        objects.clear();
        numbers.clear();
        next = 2;
    }

    int add(Object value) {
        put(next, value);
        next += 2;
        return next - 2;
    }

    /** A container that changes its class keeps its number, under each of its forms. */
    void put(int number, Object value) {
        objects.put(number, value);
        numbers.put(value, number);
    }

    Object get(int number) {
        return objects.get(number);
    }

    /** Null if the other side does not know the value. */
    Integer numberOf(Object value) {
        return numbers.get(value);
    }

    Link linkOf(Object value) {
        return links.get(numbers.get(value));
    }

    void drop(int number) {
        numbers.remove(objects.remove(number));
        unlink(number);
    }

    /** Stops following a container. If it is sent again, it gets a new number. */
    void unlink(int number) {
        Link link = links.remove(number);
        if (link != null) {
            for (Object form : link.forms) {
                numbers.remove(form);
            }
        }
    }
}
