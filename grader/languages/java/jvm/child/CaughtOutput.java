package grader.child;

import grader.wire.Channel;
import java.io.File;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.io.UncheckedIOException;
import java.util.List;

/** What the submission writes straight to a standard descriptor, kept in a nameless file. */
final class CaughtOutput {
    final String stream;

    private final FileDescriptor standard;
    private final RandomAccessFile reader;

    /** Kept, because the file would be closed when this is collected. */
    private final FileOutputStream writer;

    private CaughtOutput(String stream, FileDescriptor standard)
            throws IOException, ReflectiveOperationException {
        this.stream = stream;
        this.standard = standard;
        // `createTempFile` would load the slow `SecureRandom`.
        File file = new File(System.getProperty("java.io.tmpdir"), ".grader-" + System.nanoTime());
        writer = new FileOutputStream(file, true);
        reader = new RandomAccessFile(file, "rw");
        file.delete();
        Channel.point(standard, writer.getFD());
    }

    /** Catches standard output and standard error, if the program can name their descriptors. */
    static List<CaughtOutput> start() throws IOException, ReflectiveOperationException {
        if (!Channel.point(new FileDescriptor(), FileDescriptor.out)) {
            return List.of();
        }
        return List.of(
                new CaughtOutput("out", FileDescriptor.out),
                new CaughtOutput("err", FileDescriptor.err));
    }

    /** Returns at most so many of the bytes that are new since the last call, and drops the rest. */
    byte[] take(int most) {
        try {
            long end = reader.length();
            byte[] bytes = new byte[(int) Math.min(end - reader.getFilePointer(), most)];
            reader.readFully(bytes);
            reader.seek(end);
            return bytes;
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }

    void clear() throws IOException {
        reader.setLength(0);
    }

    /** Whether another test can use it: the submission may have closed it. */
    boolean isOpen() {
        return standard.valid();
    }
}
