package grader.junit;

import grader.wire.Channel;
import grader.wire.Json;
import java.io.File;
import java.io.IOException;
import java.net.URL;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.platform.launcher.Launcher;
import org.junit.platform.launcher.TestPlan;
import org.junit.platform.launcher.core.LauncherConfig;
import org.junit.platform.launcher.core.LauncherFactory;

/**
 * The main class of the JVM that runs a JUnit suite on a submission. Start reading this package
 * here. It needs JUnit, so it is compiled apart from the rest of the grader's Java.
 *
 * <p>Each request runs some tests of one file with JUnit's own launcher, in a new class loader.
 * {@link Events} tells the grader of each start and end, and waits for leave to go on.
 */
public final class Main {
    private final Events events;
    private final Map<String, Object> classes;
    private final List<URL> classPath = new ArrayList<>();
    private final Launcher launcher = LauncherFactory.create(
            LauncherConfig.builder().enableTestExecutionListenerAutoRegistration(false).build());
    private final SharedState state = new SharedState();

    /** {@code opening} has the file with the compiled classes, and then their class path. */
    private Main(Events events, List<Object> opening) throws IOException {
        this.events = events;
        classes = Json.parse(Files.readAllBytes(new File((String) opening.get(0)).toPath()));
        for (Object path : opening.subList(1, opening.size())) {
            classPath.add(new File((String) path).toURI().toURL());
        }
    }

    public static void main(String[] arguments) throws Exception {
        Channel channel = new Channel();
        Events events = new Events(channel);
        Main main;
        try {
            main = new Main(events, Json.array(channel.receive().get("args")));
        } catch (Throwable error) { // as when the parts of JUnit are of different releases
            channel.send(Map.of("op", "fault", "args", List.of(error + ", from " + error.getCause())));
            throw Channel.end();
        }
        Runtime.getRuntime().addShutdownHook(new Thread(events::exited));
        channel.send(Map.of("op", "return", "args", List.of()));
        try {
            while (true) {
                channel.send(main.run(channel.receive()));
            }
        } finally {
            Channel.end(); // a thread of the submission's must not keep a broken runner alive
        }
    }

    /** Runs the tests that the request names, or else all. Returns the last event. */
    private Map<String, Object> run(Map<String, Object> request) throws IOException {
        boolean foundTests = true;
        try (Loader loader = new Loader(classes, classPath)) {
            state.restore(events.newOutput());
            Thread.currentThread().setContextClassLoader(loader);
            try {
                Selection selection = new Selection(request, loader);
                TestPlan plan = selection.discover(launcher);
                foundTests = plan.containsTests();
                events.follow(plan, selection.names);
                launcher.execute(plan, events);
            } catch (Throwable error) {
                events.brokeOff(error);
            }
        }
        return Map.of("op", "done", "found_tests", foundTests, "clean", state.canBeRestored());
    }
}
