package grader.junit;

import grader.wire.Json;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.opentest4j.AssertionFailedError;
import org.opentest4j.MultipleFailuresError;

/** Describes an exception as plain data. The grader puts it into words. */
final class Thrown {
    private static final int MOST_CAUSES = 8;
    private static final int FRAMES_AT_EACH_END = 20;
    private static final int LONGEST_TEXT = 4000;

    private Thrown() {}

    /** The error and then its causes. Of several failures, the first counts as the cause. */
    static List<Object> describe(Throwable error) {
        List<Object> chain = new ArrayList<>();
        while (error != null && chain.size() < MOST_CAUSES) {
            Map<String, Object> facts = new HashMap<>();
            chain.add(facts);
            facts.put("type", error.getClass().getName());
            facts.put("is_assertion", error instanceof AssertionError);
            try {
                StackTraceElement[] trace = error.getStackTrace();
                facts.put("frames", frames(trace));
                facts.put("thrower", trace.length == 0 ? "" : trace[0].getClassName());
                facts.put("message", clipped(error.getMessage()));
                addValues(error, facts);
                error = error instanceof MultipleFailuresError several && several.hasFailures()
                        ? several.getFailures().get(0) : error.getCause();
            } catch (Throwable broken) { // the student's exception may override any of these
                break;
            }
        }
        return chain;
    }

    private static void addValues(Throwable error, Map<String, Object> facts)
            throws ReflectiveOperationException {
        if (error instanceof AssertionFailedError failed && failed.isExpectedDefined()
                && failed.isActualDefined()) {
            facts.put("expected", clipped(failed.getExpected().getStringRepresentation()));
            facts.put("actual", clipped(failed.getActual().getStringRepresentation()));
        } else if (error.getClass().getName().matches("(org\\.junit|junit\\.framework)\\.ComparisonFailure")) {
            facts.put("expected", clipped((String) error.getClass().getMethod("getExpected").invoke(error)));
            facts.put("actual", clipped((String) error.getClass().getMethod("getActual").invoke(error)));
        }
    }

    /** The class, method and line of the tests' and the submission's frames, outermost first. */
    static List<Object> frames(StackTraceElement[] trace) {
        List<Object> frames = new ArrayList<>();
        for (StackTraceElement frame : trace) {
            if (Loader.NAME.equals(frame.getClassLoaderName())) {
                frames.add(0, Json.of(frame.getClassName(), frame.getMethodName(), frame.getLineNumber()));
            }
        }
        if (frames.size() > 2 * FRAMES_AT_EACH_END) {
            frames.subList(FRAMES_AT_EACH_END, frames.size() - FRAMES_AT_EACH_END).clear();
        }
        return frames;
    }

    static String clipped(String text) {
        return text == null ? "" : text.substring(0, Math.min(text.length(), LONGEST_TEXT));
    }
}
