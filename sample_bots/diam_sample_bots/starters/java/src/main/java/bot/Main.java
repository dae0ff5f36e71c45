package bot;

import java.io.IOException;
import java.util.Map;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.random.RandomGenerator;
import org.zeromq.SocketType;
import org.zeromq.ZContext;
import org.zeromq.ZMQ;

/** Talks to the arena, in protocol 1. Your own code goes in {@link Strategy}. */
public final class Main {
  private static final int PROTOCOL = 1;
  private static final int MAX_INFO = 1000;
  private static final int HANDSHAKE_MS = 500;
  private static final String BY_HAND =
      """
      This is a Diam bot: the arena starts it and asks it for moves. In its folder, try:

        diam-arena check .
        diam-arena league . greedy
      """;

  private Strategy strategy = new Strategy();
  private RandomGenerator random = new SplittableRandom(0);

  private Main() {}

  /** Plays until the arena says quit. An exception ends the process, and loses that game. */
  public static void main(String[] args) {
    String endpoint = System.getenv().getOrDefault("DIAM_ENDPOINT", "");
    if (endpoint.isEmpty()) {
      System.err.print(BY_HAND);
      System.exit(1);
    }
    int status = 1;
    try {
      ZMQ.Socket socket = new ZContext().createSocket(SocketType.REQ);
      // Now and then JeroMQ connects but never starts its handshake (zeromq/jeromq#1022). It tries
      // again after this long; its default of 30 s is past the arena's start-up allowance.
      socket.setHandshakeIvl(HANDSHAKE_MS);
      socket.connect(endpoint);
      status = new Main().converse(socket);
    } catch (Throwable error) {
      error.printStackTrace();
    } finally {
      // Threads that a strategy left running must not keep a finished bot alive.
      System.exit(status);
    }
  }

  private int converse(ZMQ.Socket socket) throws IOException {
    String token = System.getenv().getOrDefault("DIAM_TOKEN", "");
    Map<String, ?> reply = Map.of("type", "hello", "protocol", PROTOCOL, "token", token);
    while (true) {
      socket.send(Message.pack(reply));
      // The JVM itself resumes a wait that the arena's SIGSTOP and SIGCONT interrupt.
      byte[] frame = socket.recv();
      long receivedNanos = System.nanoTime();
      Message request = new Message(frame);
      String type = request.string("type");
      if ((type.equals("end") || type.equals("quit")) && request.has("detail")) {
        System.err.println("The arena says: " + request.string("detail"));
      }
      if (type.equals("quit")) {
        return request.has("detail") ? 1 : 0;
      }
      if (type.equals("start")) {
        strategy = new Strategy();
        random = new SplittableRandom(request.integer("seed"));
      }
      reply =
          type.equals("turn")
              ? answer(request, receivedNanos)
              : Map.of("type", "ok", "id", request.integer("id"));
    }
  }

  private Map<String, ?> answer(Message request, long receivedNanos) {
    int id = request.integer("id");
    Turn turn =
        new Turn(
            Position.of(
                request.strings("board"), request.integer("players"), request.integer("ply")),
            request.strings("legal_moves"),
            request.strings("history"),
            request.integer("seat"),
            request.integer("team"),
            request.integer("max_plies"),
            request.integer("time_ms"),
            request.optionalInteger("clock_ms"),
            request.optionalInteger("increment_ms"),
            random,
            new StringBuilder(),
            receivedNanos);
    String move =
        Objects.requireNonNull(
            strategy.choose(turn), "choose() returned null, not one of turn.legalMoves()");
    if (move.equals(Turn.RESIGN)) {
      return Map.of("type", "resign", "id", id);
    }
    if (turn.info().isEmpty()) {
      return Map.of("type", "move", "id", id, "move", move);
    }
    String info = turn.info().substring(0, Math.min(turn.info().length(), MAX_INFO));
    return Map.of("type", "move", "id", id, "move", move, "info", info);
  }
}
