package grader.child;

import java.util.Arrays;
import java.util.List;

/** Waits for the threads that a {@code main} method starts, as the JVM does before it ends. */
final class ProgramThreads {
    /** How often the wait is broken off, to see whether a thread has called for an exit. */
    private static final int LOOK_MILLISECONDS = 20;

    private final List<Thread> earlier = running();

    /** Returns when only daemons and earlier threads are left, or the program exits. */
    void await() {
        while (Exit.pending() == null) {
            Thread thread = unfinished();
            if (thread == null) {
                return;
            }
            try {
                thread.join(LOOK_MILLISECONDS);
            } catch (InterruptedException ignored) {
                // Interrupting the main thread does not end a program.
            }
        }
    }

    private Thread unfinished() {
        for (Thread thread : running()) {
            if (!thread.isDaemon() && !earlier.contains(thread)) {
                return thread;
            }
        }
        return null;
    }

    private static List<Thread> running() {
        Thread[] threads = new Thread[2 * Thread.activeCount() + 16];
        return Arrays.asList(threads).subList(0, Thread.enumerate(threads));
    }
}
