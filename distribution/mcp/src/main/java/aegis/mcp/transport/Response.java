package aegis.mcp.transport;

import static java.nio.charset.StandardCharsets.UTF_8;

import aegis.mcp.wire.RpcException;
import com.sun.net.httpserver.HttpExchange;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * One HTTP response: a JSON object if the answer comes alone and soon, or else an event stream. A
 * client that names the stream first gets one in any case.
 */
final class Response {
  /** Only a write shows that a client has hung up. */
  private static final Duration HEARTBEAT = Duration.ofMillis(500);

  /** A stream's status is 200, whatever follows; so it waits for an answer that needs another. */
  private static final Duration BEFORE_STREAMING = Duration.ofSeconds(2);

  private static final byte[] EVENT = "event: message\ndata: ".getBytes(UTF_8);
  private static final byte[] COMMENT = ":\n\n".getBytes(UTF_8);

  private final HttpExchange exchange;

  Response(HttpExchange exchange) {
    this.exchange = exchange;
  }

  void empty(int status) throws IOException {
    exchange.sendResponseHeaders(status, -1);
  }

  void json(int status, byte[] body) throws IOException {
    exchange.getResponseHeaders().set("Content-Type", "application/json");
    if (exchange.getRequestMethod().equals("HEAD")) {
      empty(status);
      return;
    }
    exchange.sendResponseHeaders(status, body.length);
    exchange.getResponseBody().write(body);
    exchange.getResponseBody().flush();
  }

  /** Sends what comes of a POST, up to its end. */
  void deliver(Mailbox mailbox, boolean modern) throws IOException, InterruptedException {
    boolean mayStream = accepts("text/event-stream");
    Mailbox.Item item = mailbox.poll(BEFORE_STREAMING);
    while (!mayStream && (item == null || !item.isLast())) {
      item = mailbox.poll(BEFORE_STREAMING);
    }
    if (item == null || !item.isLast()) {
      stream(mailbox, item, () -> true);
    } else if (item.bytes() == null) {
      empty(202);
    } else if (prefersStream() && status(item.errorCode(), modern) == 200) {
      stream(mailbox, item, () -> true);
    } else {
      json(status(item.errorCode(), modern), item.bytes());
    }
  }

  private boolean prefersStream() {
    return String.valueOf(exchange.getRequestHeaders().getFirst("Accept"))
        .startsWith("text/event-stream");
  }

  private boolean accepts(String type) {
    String accepted =
        String.join(",", exchange.getRequestHeaders().getOrDefault("Accept", List.of("*/*")));
    return accepted.contains("*/*") || accepted.toLowerCase(Locale.ROOT).contains(type);
  }

  /**
   * A legacy client takes any status but 200 for a broken transport, and 404 for a lost session.
   */
  private static int status(int errorCode, boolean modern) {
    return switch (modern ? errorCode : 0) {
      case RpcException.METHOD_NOT_FOUND -> 404;
      case RpcException.HEADER_MISMATCH,
          RpcException.MISSING_CAPABILITY,
          RpcException.UNSUPPORTED_VERSION ->
          400;
      default -> 200;
    };
  }

  /** Streams the mailbox up to its end, or for as long as the condition holds. */
  void stream(Mailbox mailbox, Mailbox.@Nullable Item first, BooleanSupplier wanted)
      throws IOException, InterruptedException {
    exchange.getResponseHeaders().set("Content-Type", "text/event-stream");
    exchange.getResponseHeaders().set("X-Accel-Buffering", "no");
    exchange.sendResponseHeaders(200, 0);
    OutputStream body = exchange.getResponseBody();
    for (Mailbox.Item item = first; ; item = mailbox.poll(HEARTBEAT)) {
      if (item != null && item.bytes() != null) {
        body.write(EVENT);
        body.write(item.bytes());
        body.write(COMMENT, 1, 2);
      } else if (item == null) {
        body.write(COMMENT);
      }
      body.flush();
      if ((item != null && item.isLast()) || !wanted.getAsBoolean()) {
        return;
      }
    }
  }
}
