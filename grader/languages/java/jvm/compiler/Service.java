package grader.compiler;

import grader.wire.Channel;
import grader.wire.Json;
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
        Javac javac = new Javac(file -> channel.send(Map.of("at", file)));
        channel.send(Map.of("done", true));
        while (true) {
            Map<String, Object> request = channel.receive();
            Map<String, Object> files = Json.object(request.get("files"));
            Map<String, Object> unusable = Json.object(request.get("unusable"));
            Object result = request.get("op").equals("build")
                    ? new Build(javac, files, unusable).run()
                    : new Outline(javac, files, unusable).run(request.get("op").equals("resolve"));
            if (!channel.send(Map.of("done", result))) {
                throw Channel.end();
            }
        }
    }
}
