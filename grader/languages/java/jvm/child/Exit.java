package grader.child;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;

/**
 * Takes the place of {@code System.exit} in the submission, so that it ends the test's call and not
 * the JVM. No JDK from 24 on has a security manager, so the submission's classes are changed.
 *
 * <p>The submission can catch this error. So the first one is kept until the call has ended, and
 * meanwhile nothing is printed or read.
 */
public final class Exit extends Error {
    private static final long serialVersionUID = 1;
    private static final String NAME = "grader/child/Exit";

    // The layout of a class file's constant pool.
    private static final int COUNT_AT = 8;
    private static final int MOST_CONSTANTS = 0xFFFF;
    private static final byte TEXT = 1;
    private static final byte LONG = 5;
    private static final byte DOUBLE = 6;
    private static final byte CLASS = 7;
    private static final byte METHOD = 10;

    private static volatile Exit pending;
    private static Streams streams;

    final int status;

    private Exit(int status) {
        this.status = status;
    }

    /** Names the streams whose output must be collected before an exit silences them. */
    static void flushes(Streams output) {
        streams = output;
    }

    /** What the submission calls. */
    public static void exit(int status) {
        if (streams == null) {
            System.exit(status); // no test is calling, so the program has the JVM to itself
        }
        if (pending == null) {
            streams.takeCaught();
            pending = new Exit(status);
        }
        throw pending;
    }

    /** The exit that is under way, or null. */
    static Exit pending() {
        return pending;
    }

    /** Returns the exit that is under way, or null, and lets the program run again. */
    static Exit take() {
        Exit exit = pending;
        pending = null;
        return exit;
    }

    /** Returns a class file in which each use of {@code System.exit} is one of {@link #exit}. */
    static byte[] redirect(byte[] original) {
        ByteBuffer file = ByteBuffer.wrap(original);
        int count = file.getChar(COUNT_AT);
        int[] starts = new int[count];
        int end = COUNT_AT + 2;
        for (int index = 1; index < count; index++) {
            starts[index] = end;
            byte tag = file.get(end);
            end += tag == TEXT ? 3 + file.getChar(end + 1) : sizeOf(tag);
            if (tag == LONG || tag == DOUBLE) {
                index++; // These take two places.
            }
        }
        if (count + 2 > MOST_CONSTANTS) {
            return original;
        }
        // Two constants are added: this class's name, and the class.
        ByteBuffer changed = ByteBuffer.allocate(original.length + NAME.length() + 6);
        changed.put(original, 0, end);
        changed.put(TEXT).putChar((char) NAME.length()).put(NAME.getBytes(StandardCharsets.UTF_8));
        changed.put(CLASS).putChar((char) count);
        changed.put(original, end, original.length - end);
        changed.putChar(COUNT_AT, (char) (count + 2));
        for (int start : starts) {
            if (start > 0
                    && file.get(start) == METHOD
                    && nameOf(file, starts, file.getChar(start + 1)).equals("java/lang/System")
                    && nameOf(file, starts, file.getChar(start + 3)).equals("exit")) {
                changed.putChar(start + 1, (char) (count + 1));
            }
        }
        return changed.array();
    }

    /** The bytes of a constant that is not text, by its tag. */
    private static int sizeOf(byte tag) {
        return switch (tag) {
            case CLASS, 8, 16, 19, 20 -> 3; // a class, string, method type, module or package
            case 15 -> 4; // a method handle
            case LONG, DOUBLE -> 9;
            default -> 5;
        };
    }

    /** The name in a constant that stands for a class, or for a member's name and type. */
    private static String nameOf(ByteBuffer file, int[] starts, int index) {
        int text = starts[file.getChar(starts[index] + 1)];
        return new String(file.array(), text + 3, file.getChar(text + 1), StandardCharsets.UTF_8);
    }
}
