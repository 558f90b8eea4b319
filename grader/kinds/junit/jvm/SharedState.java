package grader.junit;

import java.io.ByteArrayInputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.Locale;
import java.util.Properties;
import java.util.Set;
import java.util.TimeZone;

/** What the tests of one JVM share although each run has its own class loader. */
final class SharedState {
    /** JUnit's own threads for time limits need a moment to end. */
    private static final int JOIN_MILLISECONDS = 100;

    private final Properties properties = (Properties) System.getProperties().clone();
    private final Locale locale = Locale.getDefault();
    private final Set<Thread> threads = Thread.getAllStackTraces().keySet();

    /** Puts it back as it was when the JVM started. Both output streams go to {@code output}. */
    void restore(OutputStream output) {
        System.setOut(new PrintStream(output, true, StandardCharsets.UTF_8));
        System.setErr(new PrintStream(output, true, StandardCharsets.UTF_8));
        System.setIn(new ByteArrayInputStream(new byte[0]));
        System.setProperties((Properties) properties.clone());
        Locale.setDefault(locale);
        TimeZone.setDefault(null);
        Thread.interrupted();
    }

    /** False if only a new JVM would be as good as new. */
    @SuppressWarnings("removal")
    boolean canBeRestored() {
        Thread.interrupted();
        try {
            for (Thread thread : Thread.getAllStackTraces().keySet()) {
                if (!threads.contains(thread)) {
                    thread.join(JOIN_MILLISECONDS);
                    if (thread.isAlive()) {
                        return false;
                    }
                }
            }
        } catch (InterruptedException | SecurityException disturbed) {
            return false;
        }
        return System.getSecurityManager() == null;
    }
}
