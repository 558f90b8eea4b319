package grader.child;

import grader.wire.Json;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.file.Path;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;

/** Decodes one incoming message, and applies its definitions and changes to the {@link Table}. */
final class Decoder {
    private static final String[] VERBS = {"splice", "update", "error"};

    private final Server server;
    private final Table table;
    private final Conversions conversions;
    private Throwable refusal;

    Decoder(Server server, Table table, Conversions conversions) {
        this.server = server;
        this.table = table;
        this.conversions = conversions;
    }

    /** Takes in the definitions and changes, and returns the arguments. */
    List<Object> read(Map<String, Object> message) {
        for (Object definition : Json.array(message.get("define"))) {
            define(Json.array(definition));
        }
        List<Object> changes = Json.array(message.get("changes"));
        // Adding a key asks for its hash, which may rest on a list or an inner container.
        for (String verb : VERBS) {
            for (int index = changes.size() - 1; index >= 0; index--) {
                List<Object> change = Json.array(changes.get(index));
                if (change.get(0).equals(verb)) {
                    change(verb, (int) change.get(1), change.get(2), change.get(3));
                }
            }
        }
        List<Object> arguments = values(message.get("args"));
        for (Object number : Json.array(message.get("release"))) {
            table.drop((int) number);
        }
        return arguments;
    }

    /** What a container threw at one of the test's changes, or null. */
    Throwable refusal() {
        return refusal;
    }

    private List<Object> values(Object data) {
        List<Object> values = new ArrayList<>();
        for (Object each : Json.array(data)) {
            values.add(value(each));
        }
        return values;
    }

    private Object value(Object data) {
        if (data instanceof String text) {
            // As a literal would be: a program that compares with == passes a tester in Java.
            return text.intern();
        }
        if (!(data instanceof List<?> parts)) {
            return data;
        }
        if (parts.get(0) instanceof Integer number) {
            return table.get(number);
        }
        return switch ((String) parts.get(0)) {
            case "int" -> integer(parts.get(1));
            case "decimal" -> decimal(parts);
            case "bytes" -> Base64.getDecoder().decode((String) parts.get(1));
            case "date" -> LocalDate.of((int) parts.get(1), (int) parts.get(2), (int) parts.get(3));
            case "path" -> Path.of((String) parts.get(1));
            case "range" -> range(parts);
            case "view" -> Collections.unmodifiableMap((Map<?, ?>) value(parts.get(1)));
            case "method" -> new Bound(value(parts.get(1)), (String) parts.get(2));
            default -> new Remote(server, conversions, (String) parts.get(0), data);
        };
    }

    private static BigInteger integer(Object hexadecimal) {
        return new BigInteger(((String) hexadecimal).replace("0x", ""), 16);
    }

    private static Object decimal(List<?> parts) {
        String text = (String) parts.get(1);
        return text.endsWith("NaN") || text.endsWith("y") ? Double.valueOf(text) : new BigDecimal(text);
    }

    private static Tuple range(List<?> parts) {
        int stop = integer(parts.get(2)).intValue();
        int step = integer(parts.get(3)).intValue();
        List<Object> numbers = new ArrayList<>();
        for (long at = integer(parts.get(1)).intValue(); step > 0 ? at < stop : at > stop; at += step) {
            numbers.add((int) at);
        }
        return new Tuple(numbers.toArray());
    }

    private void define(List<Object> parts) {
        String tag = (String) parts.get(0);
        int number = (int) parts.get(1);
        Object value = switch (tag) {
            case "list" -> new ArrayList<>();
            case "set" -> new LinkedHashSet<>();
            case "dict" -> new LinkedHashMap<>();
            case "tuple" -> new Tuple(values(parts.get(2)).toArray());
            case "frozenset" -> frozen(values(parts.get(2)));
            case "object" -> instance(Json.array(parts.get(2)));
            case "class" -> new Remote(
                    server, conversions, (String) Json.object(parts.get(2)).get("name"), null);
            default -> new Remote(server, conversions, tag, null);
        };
        table.put(number, value);
        if (Link.suits(value) && !tag.equals("tuple") && !tag.equals("frozenset")) {
            table.links.put(number, new Link(number, value, null));
        }
    }

    private Object frozen(List<Object> items) {
        try {
            return Collections.unmodifiableSet(new LinkedHashSet<>(items));
        } catch (RuntimeException | StackOverflowError thrown) {
            refusal = thrown;
            return new Tuple(items.toArray());
        }
    }

    private Object instance(List<Object> kind) {
        String name = kind.size() > 1 ? (String) kind.get(1) : ((Remote) value(kind)).type;
        return switch (name) {
            case "deque", "bytearray" -> new ArrayList<>();
            case "OrderedDict", "defaultdict", "Counter" -> new LinkedHashMap<>();
            default -> new Remote(server, conversions, name, null);
        };
    }

    private void change(String verb, int number, Object first, Object second) {
        if (verb.equals("error")) {
            List<Object> parts = values(first);
            ((Remote) table.get(number)).detail = parts.size() > 2 ? parts.get(2) : null;
            return;
        }
        Link link = table.links.get(number);
        if (link == null) {
            return;
        }
        try {
            if (verb.equals("update")) {
                link.update(values(first), conversions.items(values(second), link.types));
                return;
            }
            int start = (int) Json.array(first).get(0);
            int stop = (int) Json.array(first).get(1);
            List<Object> arriving = values(second);
            if (!link.hasRoom(start, stop, arriving.size())) {
                conversions.rebind(link, new ArrayList<>(Arrays.asList(link.seen)));
                link.types = new Class<?>[] {Object.class};
            }
            link.splice(start, stop, conversions.items(arriving, link.types));
        } catch (RuntimeException | StackOverflowError thrown) {
            table.unlink(number);
            refusal = Errors.refusal(link, thrown);
        }
    }
}
