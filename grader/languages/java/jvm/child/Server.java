package grader.child;

import grader.wire.Channel;
import grader.wire.Json;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.ReentrantLock;

/**
 * The main class of the JVM that runs a submission in the sandbox. Start reading this package here.
 *
 * <p>For each request from the test process, {@link Decoder} reads the arguments, {@link Requests}
 * does the work, and {@link Encoder} builds the reply. Meanwhile the submission may call back into
 * the test, through {@link #request}.
 *
 * <p>A JVM starts for each submission and after each fault. So this package has no lambdas, streams
 * or regular expressions, whose first use would double the time that a start takes.
 */
public final class Server {
    private static final String TOO_LARGE =
            "a value is too large to pass between your code and the test (32 MB)";

    private final Channel channel;
    private final Streams streams = new Streams(this);
    private final Table table = new Table();
    private final Conversions conversions = new Conversions(table);
    private final Requests requests = new Requests(table, conversions, streams);

    /** Free while the submission runs, so that its threads can call back. */
    private final ReentrantLock turn = new ReentrantLock();

    /** Given up when the heap is full, to make room for saying so. */
    private byte[] reserve = new byte[1 << 18];

    private Server(Channel channel) {
        this.channel = channel;
    }

    /** A spare is given the program's folder. */
    public static void main(String[] arguments) throws ReflectiveOperationException {
        Channel channel = new Channel();
        if (arguments.length > 0) {
            new WarmUp().run(arguments[0]);
        }
        Server server = new Server(channel);
        Exit.flushes(server.streams);
        server.turn.lock();
        try {
            while (true) {
                server.answer(server.channel.receive(), true);
            }
        } catch (Throwable error) {
            throw server.breakOff(error);
        }
    }

    /** Asks the test's side, and serves its requests until the answer comes. */
    Object request(String op, Object... arguments) {
        turn.lock();
        try {
            Encoder encoder = new Encoder(table, null);
            send(encoder, message(op, encoder.values(arguments)), false);
            while (true) {
                Map<String, Object> message = channel.receive();
                Object kind = message.get("op");
                if (!kind.equals("return") && !kind.equals("raise")) {
                    answer(message, false);
                    continue;
                }
                Object value = new Decoder(this, table, conversions).read(message).get(0);
                if (kind.equals("raise")) {
                    throw Errors.fromTest(value);
                }
                return value;
            }
        } finally {
            turn.unlock();
        }
    }

    private void answer(Map<String, Object> request, boolean outermost) {
        Decoder decoder = new Decoder(this, table, conversions);
        List<Object> arguments = decoder.read(request);
        Map<String, Object> extras = new LinkedHashMap<>();
        Throwable error = decoder.refusal();
        Object result = null;
        if (error == null || request.get("op").equals("finish")) {
            boolean callsMain = Requests.callsMain(request, arguments);
            ProgramThreads threads = callsMain && outermost ? new ProgramThreads() : null;
            if (outermost) {
                turn.unlock();
            }
            try {
                result = requests.perform(request, arguments, extras);
                error = null;
            } catch (Throwable thrown) {
                error = thrown;
            }
            if (threads != null) {
                threads.await();
            }
            if (outermost) {
                turn.lock();
            }
            streams.takeCaught();
            Exit exit = Exit.take();
            if (exit != null && !request.get("op").equals("finish")) {
                boolean endsWell = exit.status == 0 && callsMain;
                error = endsWell ? null : exit;
                result = null;
            }
        }
        Encoder encoder = new Encoder(table, requests.lastCalled());
        Map<String, Object> reply = null;
        if (error == null) {
            try {
                reply = message("return", Json.of(encoder.result(result)));
            } catch (RuntimeException unreadable) {
                error = unreadable;
            }
        }
        if (error != null) {
            error = requests.program().explain(error);
            if (error instanceof OutOfMemoryError) {
                throw breakOff(error);
            }
            reply = message("raise", Json.of(encoder.value(error)));
            reply.put("frames", Errors.frames(error));
        }
        reply.putAll(extras);
        send(encoder, reply, request.containsKey("quiet"));
    }

    private void send(Encoder encoder, Map<String, Object> message, boolean quiet) {
        if (!quiet) {
            encoder.scan();
            streams.report(message);
        }
        encoder.finish(message);
        if (!channel.send(message)) {
            throw fault(TOO_LARGE);
        }
    }

    private Error breakOff(Throwable error) {
        reserve = null;
        if (error instanceof OutOfMemoryError) {
            boolean threads = String.valueOf(error.getMessage()).contains("native thread");
            return fault(threads ? "your code started too many threads" : "memory");
        }
        String name = error.getClass().getSimpleName();
        return fault("a value could not pass between your code and the test (" + name + ")");
    }

    private Error fault(String clause) {
        try {
            channel.send(message("fault", Json.of(clause)));
        } finally {
            Channel.end();
        }
        return new AssertionError();
    }

    private static Map<String, Object> message(String op, List<Object> arguments) {
        Map<String, Object> message = new LinkedHashMap<>();
        message.put("op", op);
        message.put("args", arguments);
        return message;
    }
}
