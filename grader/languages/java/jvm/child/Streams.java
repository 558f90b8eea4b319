package grader.child;

import grader.wire.Json;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * Replaces the submission's standard streams. Output is collected and sent with the next message.
 * Input is requested from the test when the submission reads.
 */
final class Streams {
    /** Bytes of output in one test. The rest is dropped. */
    private static final int CAP = 4 << 20;

    private static final int WRITE_COST = 8;
    private static final String FRAME = "\tat ";

    private final Server server;
    private final ByteArrayOutputStream written = new ByteArrayOutputStream();
    private List<Object> events = new ArrayList<>();
    private List<CaughtOutput> caught = List.of();
    private String current;
    private volatile int room;

    Streams(Server server) {
        this.server = server;
    }

    synchronized void catchDescriptors() throws IOException, ReflectiveOperationException {
        caught = CaughtOutput.start();
    }

    synchronized boolean areOpen() {
        for (CaughtOutput each : caught) {
            if (!each.isOpen()) {
                return false;
            }
        }
        return true;
    }

    synchronized void renew() throws IOException {
        for (CaughtOutput each : caught) {
            each.clear();
        }
        written.reset();
        events.clear();
        room = CAP;
        System.setOut(new Printer("out"));
        System.setErr(new Printer("err"));
        System.setIn(new Input());
    }

    synchronized void report(Map<String, Object> message) {
        takeCaught();
        endEvent();
        if (!events.isEmpty()) {
            message.put("events", events);
            events = new ArrayList<>();
        }
    }

    /** Collects what was written to the descriptors since the last time. */
    synchronized void takeCaught() {
        for (CaughtOutput each : caught) {
            byte[] bytes = each.take(Math.max(room, 0));
            if (bytes.length > 0) {
                keep(each.stream, bytes, 0, bytes.length);
            }
        }
    }

    private synchronized void take(String stream, byte[] bytes, int start, int count) {
        takeCaught();
        keep(stream, bytes, start, count);
    }

    private void keep(String stream, byte[] bytes, int start, int count) {
        if (room > 0 && Exit.pending() == null) {
            if (!stream.equals(current)) {
                endEvent();
                current = stream;
            }
            written.write(bytes, start, Math.min(count, room));
            room -= count;
        }
    }

    private void endEvent() {
        if (written.size() > 0) {
            String text = written.toString(StandardCharsets.UTF_8);
            events.add(Json.of(current, text.replace(System.lineSeparator(), "\n")));
            written.reset();
            room -= WRITE_COST;
        }
    }

    /** Collects the bytes written to standard output or standard error. */
    private final class Sink extends OutputStream {
        private final String stream;

        Sink(String stream) {
            this.stream = stream;
        }

        @Override
        public void write(int value) {
            take(stream, new byte[] {(byte) value}, 0, 1);
        }

        @Override
        public void write(byte[] bytes, int start, int count) {
            take(stream, bytes, start, count);
        }
    }

    /** The submission's {@code System.out} or {@code System.err}. */
    private final class Printer extends PrintStream {
        Printer(String stream) {
            super(new Sink(stream), false, StandardCharsets.UTF_8);
        }

        /** {@code printStackTrace} prints each frame so. Only the submission's are shown. */
        @Override
        public void println(Object line) {
            String own = FRAME + Program.LOADER + "//";
            if (!(line instanceof String text) || !text.startsWith(FRAME) || !text.endsWith(")")) {
                super.println(line);
            } else if (text.startsWith(own)) {
                super.println(FRAME + text.substring(own.length()));
            }
        }
    }

    /**
     * The submission's {@code System.in}. It gives a line at a time, as a terminal does, so that a
     * buffered reader takes no more than it needs.
     */
    private final class Input extends InputStream {
        private byte[] line = {};
        private int at;

        @Override
        public int read() {
            byte[] one = new byte[1];
            return read(one, 0, 1) < 0 ? -1 : one[0] & 0xFF;
        }

        @Override
        public int read(byte[] into, int start, int most) {
            if (Exit.pending() != null) {
                throw Exit.pending();
            }
            if (most == 0) {
                return 0;
            }
            if (at == line.length) {
                line = ((String) server.request("read", true, -1)).getBytes(StandardCharsets.UTF_8);
                at = 0;
            }
            int count = Math.min(most, line.length - at);
            System.arraycopy(line, at, into, start, count);
            at += count;
            return count == 0 ? -1 : count;
        }
    }
}
