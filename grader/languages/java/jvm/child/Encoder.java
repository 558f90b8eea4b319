package grader.child;

import grader.wire.Json;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.LocalDate;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Encodes the values of one outgoing message. An object that has an identity is defined once, and
 * referred to by its number afterwards.
 */
final class Encoder {
    private final Table table;
    private final StackTraceElement origin;
    private final List<Object> definitions = new ArrayList<>();
    private final List<Object> changes = new ArrayList<>();
    private final Deque<Link> unfilled = new ArrayDeque<>();

    Encoder(Table table, StackTraceElement origin) {
        this.table = table;
        this.origin = origin;
    }

    /** Throws what using the value would throw: a view may be stale when it is returned. */
    Object result(Object value) {
        if (value != null && Link.suits(value)) {
            try {
                Link.contents(value);
            } catch (RuntimeException stale) {
                throw Errors.at(origin, stale);
            }
        }
        return value(value);
    }

    List<Object> values(Object[] items) {
        List<Object> encoded = new ArrayList<>(items.length);
        for (Object item : items) {
            encoded.add(value(item));
        }
        return encoded;
    }

    Object value(Object value) {
        if (value == null || value instanceof String || value instanceof Integer
                || value instanceof Boolean || value instanceof Long || value instanceof Double
                || value instanceof Short || value instanceof Byte || value instanceof Float) {
            return value;
        }
        if (value instanceof Character) {
            return value.toString();
        }
        if (value instanceof Class<?> kind) {
            return describe(kind);
        }
        Remote remote = Remote.behind(value);
        Integer number = table.numberOf(remote == null ? value : remote);
        if (number != null) {
            return Json.of(number);
        }
        if (remote != null) {
            return remote.form;
        }
        if (value == Operations.NOT_IMPLEMENTED) {
            return Json.of("constant", "not-implemented");
        }
        if (value instanceof Bound method && !(method.target instanceof Class)) {
            return Json.of("method", value(method.target), method.name);
        }
        if (value instanceof Source source) {
            return define("module", value, source.name, false);
        }
        if (value instanceof Tuple tuple) {
            return define("tuple", value, values(tuple.toArray()));
        }
        if (value instanceof Throwable error) {
            return error(error);
        }
        if (Link.suits(value)) {
            List<Object> reference = define(Link.tagOf(value), value);
            Link link = new Link((int) reference.get(0), value, origin);
            table.links.put(link.number, link);
            unfilled.add(link);
            return reference;
        }
        Object plain = Program.owns(value.getClass()) ? null : plain(value);
        if (plain != null) {
            return plain;
        }
        return define("object", value, describe(Members.classOf(value)));
    }

    /** The form of a library's value that Python has too, or null. */
    private Object plain(Object value) {
        if (value instanceof Map.Entry<?, ?> entry) {
            return value(new Tuple(entry.getKey(), entry.getValue()));
        }
        if (value instanceof BigInteger big) {
            return Json.of("int", (big.signum() < 0 ? "-0x" : "0x") + big.abs().toString(16));
        }
        if (value instanceof BigDecimal) {
            return Json.of("decimal", value.toString());
        }
        if (value instanceof LocalDate date && date.getYear() > 0 && date.getYear() < 10_000) {
            return Json.of("date", date.getYear(), date.getMonthValue(), date.getDayOfMonth());
        }
        return null;
    }

    /** Python can hash no list or set, so inside a set, or as a key, they are sent frozen. */
    private Object key(Object value) {
        if (value == null || Program.owns(value.getClass())) {
            return value(value);
        }
        if (value instanceof Map.Entry<?, ?> entry) {
            return key(new Tuple(entry.getKey(), entry.getValue()));
        }
        if (!Link.suits(value)) {
            return value(value);
        }
        Object items = value instanceof Map<?, ?> map ? map.entrySet() : value;
        List<Object> encoded = new ArrayList<>();
        for (Object item : Link.contents(items)) {
            encoded.add(key(item));
        }
        // The number goes to a copy: elsewhere the same container may be sent as a Link.
        Object copy = value instanceof Set<?> set ? new LinkedHashSet<>(set)
                : new Tuple(Link.contents(items));
        return define(items instanceof Set ? "frozenset" : "tuple", copy, encoded);
    }

    private Object error(Throwable error) {
        String builtin = Errors.builtinFor(error);
        Object kind = builtin == null ? describe(error.getClass()) : Json.of("type", builtin);
        List<Object> reference = define("object", error, kind);
        Object detail = error instanceof Exit exit ? value(exit.status) : Errors.message(error);
        List<Object> parts = detail == null ? Json.of(null, null) : Json.of(null, null, detail);
        changes.add(Json.of("error", reference.get(0), parts, Json.of()));
        return reference;
    }

    private Object describe(Class<?> kind) {
        if (kind == Object.class) {
            // Python's own `object` can have no remote instances.
            return describe(Opaque.class);
        }
        Integer number = table.numberOf(kind);
        if (number != null) {
            return Json.of(number);
        }
        List<Object> bases = new ArrayList<>();
        for (String builtin : Errors.basesOf(kind)) {
            bases.add(Json.of("type", builtin));
        }
        Class<?> parent = kind.getSuperclass();
        if (bases.isEmpty() && parent != null
                && (Program.owns(parent) || Throwable.class.isAssignableFrom(parent))) {
            bases.add(describe(parent));
        }
        for (Class<?> contract : kind.getInterfaces()) {
            if (Program.owns(contract)) {
                bases.add(describe(contract));
            }
        }
        String name = kind == Opaque.class ? "Object" : Members.nameOf(kind);
        Map<String, Object> description = new LinkedHashMap<>();
        description.put("name", name);
        description.put("qualname", name);
        description.put("module", "java");
        description.put("bases", bases);
        description.put("operations", Operations.offeredBy(kind));
        description.put("iterable", kind.isEnum());
        return define("class", kind, description);
    }

    private List<Object> define(String tag, Object value, Object... parts) {
        int number = table.add(value);
        List<Object> definition = new ArrayList<>(Json.of(tag, number));
        definition.addAll(Arrays.asList(parts));
        definitions.add(definition);
        return Json.of(number);
    }

    /** Notes every change to a container that the other side already has. */
    void scan() {
        if (!table.links.isEmpty()) {
            for (Link link : new ArrayList<>(table.links.values())) {
                compare(link);
            }
        }
    }

    void finish(Map<String, Object> message) {
        while (!unfilled.isEmpty()) {
            compare(unfilled.remove());
        }
        if (!definitions.isEmpty()) {
            message.put("define", definitions);
        }
        if (!changes.isEmpty()) {
            message.put("changes", changes);
        }
    }

    private void compare(Link link) {
        Object[] old = link.seen;
        Object[] now;
        try {
            now = Link.contents(link.container);
        } catch (RuntimeException stale) {
            // In Java the next look at this view would throw. Here it finds the reason instead.
            String reason = "<" + stale.getClass().getSimpleName() + ": a view, not a copy>";
            now = link.container instanceof Map ? new Object[] {reason, null} : new Object[] {reason};
            table.unlink(link.number);
        }
        int shorter = Math.min(old.length, now.length);
        int head = 0;
        while (head < shorter && Link.same(old[head], now[head])) {
            head++;
        }
        if (head == old.length && head == now.length) {
            return;
        }
        link.seen = now;
        if (link.container instanceof Map || link.container instanceof Set) {
            update(link, old, head);
            return;
        }
        int tail = 0;
        while (head + tail < shorter
                && Link.same(old[old.length - 1 - tail], now[now.length - 1 - tail])) {
            tail++;
        }
        List<Object> arriving = values(Arrays.copyOfRange(now, head, now.length - tail));
        changes.add(Json.of("splice", link.number, Json.of(head, old.length - tail), arriving));
    }

    /** All after the first difference leaves and comes again, which keeps a map's order. */
    private void update(Link link, Object[] old, int head) {
        int step = link.container instanceof Map ? 2 : 1;
        int start = head - head % step;
        List<Object> leaving = new ArrayList<>();
        for (int index = start; index < old.length; index += step) {
            leaving.add(key(old[index]));
        }
        List<Object> arriving = new ArrayList<>();
        for (int index = start; index < link.seen.length; index++) {
            arriving.add(index % step == 0 ? key(link.seen[index]) : value(link.seen[index]));
        }
        changes.add(Json.of("update", link.number, leaving, arriving));
    }

    /** Stands for the class {@code Object}. */
    private static final class Opaque {}
}
