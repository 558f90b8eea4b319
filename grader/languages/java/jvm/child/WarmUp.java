package grader.child;

import grader.wire.Json;
import java.io.File;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;

/**
 * Runs a few requests in a spare JVM while it waits, so that the grader's own classes are loaded
 * before a test needs them.
 */
final class WarmUp {
    private final Table table = new Table();
    private final Conversions conversions = new Conversions(table);
    private final Requests requests = new Requests(table, conversions, new Streams(null));

    /** Describes the program's classes, which runs none of its code. */
    void run(String folder) {
        ask("open", folder);
        for (String file : new File(folder).list()) {
            if (file.endsWith(".java")) {
                String name = file.substring(0, file.length() - ".java".length());
                ask("reset");
                ask("import", name);
                ask("get", Json.of(2), name);
            }
        }
        table.put(1, new StringBuilder());
        ask("call", Json.of(1), "append", null, "text");
        ask("operate", "text", Json.of(1));
    }

    private void ask(String op, Object... arguments) {
        try {
            StringBuilder frame = new StringBuilder();
            Json.write(Map.of("op", op, "args", Json.of(arguments)), frame);
            Map<String, Object> request = Json.parse(frame.toString().getBytes(StandardCharsets.UTF_8));
            Map<String, Object> reply = new HashMap<>();
            Object result = requests.perform(
                    request, new Decoder(null, table, conversions).read(request), reply);
            Encoder encoder = new Encoder(table, requests.lastCalled());
            reply.put("args", encoder.result(result));
            encoder.finish(reply);
            Json.write(reply, frame);
        } catch (Throwable error) {
            // A test will meet the same error, and report it.
        }
    }
}
