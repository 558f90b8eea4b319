package grader.wire;

import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.lang.reflect.Field;
import java.nio.charset.StandardCharsets;
import java.util.Map;

/**
 * Sends and receives frames on the process's standard input and output. When the grader closes its
 * end, the JVM ends.
 */
public final class Channel {
    private static final int HEADER = 4;
    private static final int MAX_BYTES = 32 << 20;

    private final DataInputStream source;
    private final FileOutputStream sink;

    public Channel() throws ReflectiveOperationException {
        source = new DataInputStream(
                new BufferedInputStream(new FileInputStream(takeOver(FileDescriptor.in))));
        sink = new FileOutputStream(takeOver(FileDescriptor.out));
    }

    /** Honest programs print through {@code FileDescriptor.out}, so that must lead elsewhere. */
    private static FileDescriptor takeOver(FileDescriptor standard)
            throws ReflectiveOperationException {
        FileDescriptor own = new FileDescriptor();
        return point(own, standard) && point(standard, FileDescriptor.err) ? own : standard;
    }

    /**
     * Makes a descriptor lead where another does. Returns false if that is not allowed: the grader
     * allows it only for a program that names the class.
     */
    public static boolean point(FileDescriptor changed, FileDescriptor target)
            throws ReflectiveOperationException {
        for (String name : new String[] {"fd", "handle"}) {
            Field field = FileDescriptor.class.getDeclaredField(name);
            if (!field.trySetAccessible()) {
                return false;
            }
            field.set(changed, field.get(target));
        }
        return true;
    }

    public Map<String, Object> receive() {
        try {
            byte[] body = new byte[source.readInt()];
            source.readFully(body);
            return Json.parse(body);
        } catch (IOException closed) {
            throw end();
        }
    }

    /** Returns false, and sends nothing, if the message does not fit in a frame. */
    public boolean send(Map<String, ?> message) {
        StringBuilder text = new StringBuilder(" ".repeat(HEADER));
        Json.write(message, text);
        int size = text.length() - HEADER;
        if (size > MAX_BYTES) {
            return false;
        }
        byte[] frame = text.toString().getBytes(StandardCharsets.ISO_8859_1);
        for (int index = 0; index < HEADER; index++) {
            frame[index] = (byte) (size >> 8 * (HEADER - 1 - index));
        }
        try {
            sink.write(frame);
        } catch (IOException closed) {
            throw end();
        }
        return true;
    }

    /** Never returns. No thread or shutdown hook keeps the process alive. */
    public static Error end() {
        Runtime.getRuntime().halt(0);
        return new AssertionError();
    }
}
