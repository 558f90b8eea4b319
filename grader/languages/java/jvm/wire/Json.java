package grader.wire;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Reads and writes the protocol's JSON, which allows NaN, Infinity and lone surrogates. The JDK has
 * no parser of its own.
 */
public final class Json {
    private final byte[] bytes;
    private int at;

    private Json(byte[] bytes) {
        this.bytes = bytes;
    }

    /** Reads what the grader wrote, which is well formed and has no white space. */
    public static Map<String, Object> parse(byte[] bytes) {
        return object(new Json(bytes).value());
    }

    @SuppressWarnings("unchecked")
    public static Map<String, Object> object(Object value) {
        return (Map<String, Object>) value;
    }

    /** An absent array counts as an empty one. */
    @SuppressWarnings("unchecked")
    public static List<Object> array(Object value) {
        return value == null ? List.of() : (List<Object>) value;
    }

    public static List<Object> of(Object... items) {
        return Arrays.asList(items);
    }

    private Object value() {
        switch (bytes[at]) {
            case '{':
                Map<String, Object> members = new LinkedHashMap<>();
                while (more('}')) {
                    String key = string();
                    at++;
                    members.put(key, value());
                }
                return members;
            case '[':
                List<Object> items = new ArrayList<>();
                while (more(']')) {
                    items.add(value());
                }
                return items;
            case '"':
                return string();
            default:
                return scalar();
        }
    }

    /** Steps over an opening bracket, a comma or the closing bracket. */
    private boolean more(char closing) {
        if (bytes[at++] == closing) {
            return false;
        }
        if (bytes[at] == closing) {
            at++;
            return false;
        }
        return true;
    }

    private Object scalar() {
        StringBuilder letters = new StringBuilder();
        boolean whole = true;
        for (; bytes[at] != ',' && bytes[at] != ']' && bytes[at] != '}'; at++) {
            whole &= bytes[at] == '-' || bytes[at] >= '0' && bytes[at] <= '9';
            letters.append((char) bytes[at]);
        }
        String word = letters.toString();
        if (whole) {
            long number = Long.parseLong(word);
            return number == (int) number ? (Object) (int) number : (Object) number;
        }
        return switch (word) {
            case "null" -> null;
            case "true" -> Boolean.TRUE;
            case "false" -> Boolean.FALSE;
            default -> Double.valueOf(word);
        };
    }

    private String string() {
        StringBuilder text = new StringBuilder();
        at++;
        for (int next; (next = bytes[at++]) != '"'; ) {
            if (next == '\\') {
                text.append(escaped());
            } else if (next >= 0) {
                text.append((char) next);
            } else {
                // By hand, because the JDK's decoder would replace a lone surrogate.
                int following = next >= (byte) 0xF0 ? 3 : next >= (byte) 0xE0 ? 2 : 1;
                int point = next & (0x3F >> following);
                while (following-- > 0) {
                    point = point << 6 | bytes[at++] & 0x3F;
                }
                text.appendCodePoint(point);
            }
        }
        return text.toString();
    }

    private char escaped() {
        int letter = bytes[at++];
        if (letter != 'u') {
            return "\"\\/\b\f\n\r\t".charAt("\"\\/bfnrt".indexOf(letter));
        }
        int unit = 0;
        for (int digit = 0; digit < 4; digit++) {
            unit = unit << 4 | Character.digit(bytes[at++], 16);
        }
        return (char) unit;
    }

    /** Appends ASCII only. */
    public static void write(Object value, StringBuilder out) {
        if (value instanceof String text) {
            quote(text, out);
        } else if (value instanceof List<?> items) {
            out.append('[');
            for (int index = 0; index < items.size(); index++) {
                write(items.get(index), index == 0 ? out : out.append(','));
            }
            out.append(']');
        } else if (value instanceof Map<?, ?> members) {
            String separator = "";
            out.append('{');
            for (Map.Entry<?, ?> member : members.entrySet()) {
                write(member.getKey(), out.append(separator));
                write(member.getValue(), out.append(':'));
                separator = ",";
            }
            out.append('}');
        } else {
            out.append(value);
        }
    }

    private static void quote(String text, StringBuilder out) {
        out.append('"');
        for (char unit : text.toCharArray()) {
            if (unit == '"' || unit == '\\') {
                out.append('\\').append(unit);
            } else if (unit < ' ' || unit > '~') {
                out.append("\\u").append(Integer.toHexString(0x10000 | unit), 1, 5);
            } else {
                out.append(unit);
            }
        }
        out.append('"');
    }
}
