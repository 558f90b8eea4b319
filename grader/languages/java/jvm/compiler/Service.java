package grader.compiler;

import grader.wire.Channel;
import grader.wire.Json;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The main class of the compiler service, which keeps the JDK's compiler running in the sandbox. It
 * reads submissions and never runs them. Start reading this package here.
 *
 * <p>It reports each file that it starts on, so that the grader knows which one is at fault if it
 * has to end the service.
 */
public final class Service {
    private Service() {}

    public static void main(String[] arguments) throws Exception {
        Channel channel = new Channel();
        Map<List<Object>, Javac> compilers = new HashMap<>();
        channel.send(Map.of("done", true));
        while (true) {
            Map<String, Object> request = channel.receive();
            List<Object> jars = Json.array(request.get("jars"));
            String release = (String) request.getOrDefault("release", "");
            List<Object> key = List.of(jars, release);
            if (!compilers.containsKey(key)) {
                compilers.put(key, new Javac(jars, release, file -> channel.send(Map.of("at", file))));
            }
            Javac javac = compilers.get(key);
            Object result = switch ((String) request.get("op")) {
                case "build" -> new Build(javac, request).run();
                case "tests" -> new TestBuild(javac, request).run();
                case "resolve" -> new Outline(javac, request).run(true);
                default -> new Outline(javac, request).run(false);
            };
            if (!channel.send(Map.of("done", result))) {
                throw Channel.end();
            }
        }
    }
}
