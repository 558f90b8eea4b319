package grader.junit;

import grader.wire.Channel;
import java.io.ByteArrayOutputStream;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.TestTag;
import org.junit.platform.engine.UniqueId;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.TestPlan;

/**
 * Tells the grader when a test, or a class or method that holds tests, starts and finishes. It
 * waits for an answer to each event, so that the grader can time every step.
 */
final class Events implements TestExecutionListener {
    /** Set by a method of the tests that did not compile. See {@code grader.compiler.TestFile}. */
    private static final String CUT = "grader.cut";

    private static final int MOST_OUTPUT_BYTES = 8000;

    private final Channel channel;
    private final ByteArrayOutputStream output = new ByteArrayOutputStream();
    private TestPlan plan;
    private Names names;

    Events(Channel channel) {
        this.channel = channel;
    }

    /** A stream that keeps the beginning of what each test prints. */
    OutputStream newOutput() {
        output.reset();
        return new OutputStream() {
            @Override
            public void write(int value) {
                write(new byte[] {(byte) value}, 0, 1);
            }

            @Override
            public void write(byte[] bytes, int start, int count) {
                output.write(bytes, start, Math.max(0, Math.min(count, MOST_OUTPUT_BYTES - output.size())));
            }
        };
    }

    void follow(TestPlan plan, Names names) {
        this.plan = plan;
        this.names = names;
    }

    @Override
    public void executionStarted(TestIdentifier test) {
        Map<String, Object> event = event("started", test);
        String name = (String) event.get("name");
        // In JUnit 5, what makes a case has the title, and the case has its arguments.
        TestIdentifier method = test;
        if (name.endsWith("]")) {
            event.put("case", Thrown.clipped(test.getDisplayName()));
            while (plan.getParent(method).isPresent() && nameOf(method).endsWith("]")) {
                method = plan.getParent(method).get();
            }
        }
        if (method.getSource().orElse(null) instanceof MethodSource) {
            event.put("title", Thrown.clipped(method.getDisplayName()));
        }
        if (test.getSource().orElse(null) instanceof MethodSource source) {
            event.put("timeout_ms", Timeouts.millisecondsOf(source));
            event.put("annotations", Declarations.of(source));
        }
        // A dynamic test has no tags but those of the method that made it.
        event.put("tags", method.getTags().stream().map(TestTag::getName).toList());
        send(event);
    }

    @Override
    public void executionFinished(TestIdentifier test, TestExecutionResult result) {
        Map<String, Object> event = event("finished", test);
        event.put("status", result.getStatus().name());
        finish(event, result.getThrowable().orElse(null));
    }

    /** Reports an error that ended the whole run. */
    void brokeOff(Throwable error) {
        finish(new HashMap<>(Map.of("op", "finished", "status", "FAILED")), error);
    }

    private void finish(Map<String, Object> event, Throwable error) {
        event.put("thrown", Thrown.describe(error));
        event.put("cut", Integer.getInteger(CUT));
        System.clearProperty(CUT);
        event.put("output", output.toString(StandardCharsets.UTF_8));
        output.reset();
        send(event);
    }

    /** Reports where {@code System.exit} was called. This is the shutdown hook. */
    void exited() {
        List<Object> frames = List.of();
        for (StackTraceElement[] trace : Thread.getAllStackTraces().values()) {
            for (StackTraceElement frame : trace) {
                if (frame.getClassName().equals("java.lang.Runtime") && frame.getMethodName().equals("exit")) {
                    frames = Thrown.frames(trace);
                }
            }
        }
        channel.send(Map.of("op", "exited", "output", output.toString(StandardCharsets.UTF_8),
                "thrown", List.of(Map.of("frames", frames))));
        Channel.end();
    }

    private Map<String, Object> event(String op, TestIdentifier test) {
        return new HashMap<>(Map.of("op", op, "name", nameOf(test), "is_test", test.isTest()));
    }

    private String nameOf(TestIdentifier test) {
        return names.of(UniqueId.parse(test.getUniqueId()));
    }

    private synchronized void send(Map<String, Object> event) {
        channel.send(event);
        channel.receive();
    }
}
