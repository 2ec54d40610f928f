package aegis.mcp.transport;

import static java.nio.charset.StandardCharsets.UTF_8;

import aegis.mcp.wire.Payload;
import aegis.mcp.wire.RpcException;
import aegis.mcp.wire.SendQueue;
import com.sun.net.httpserver.HttpExchange;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Writes one HTTP response. It is a JSON object if the answer comes soon and no other message
 * precedes it, and otherwise an event stream. A client that lists the stream first in its Accept
 * header gets a stream for any answer with status 200.
 */
final class HttpResponseWriter {
  /** Only a write shows that a client has hung up. */
  private static final Duration HEARTBEAT = Duration.ofMillis(500);

  /**
   * A stream always has status 200, so it starts only after this wait for an answer that may need
   * another status.
   */
  private static final Duration MAX_WAIT_BEFORE_STREAMING = Duration.ofSeconds(2);

  private static final byte[] EVENT = "event: message\ndata: ".getBytes(UTF_8);
  private static final byte[] COMMENT = ":\n\n".getBytes(UTF_8);

  private final HttpExchange exchange;

  HttpResponseWriter(HttpExchange exchange) {
    this.exchange = exchange;
  }

  void empty(int status) throws IOException {
    exchange.sendResponseHeaders(status, -1);
  }

  void json(int status, byte[] body) throws IOException {
    whole(status, "application/json", body);
  }

  /** Sends a short body. */
  void whole(int status, String type, byte[] body) throws IOException {
    exchange.getResponseHeaders().set("Content-Type", type);
    if (exchange.getRequestMethod().equals("HEAD")) {
      empty(status);
      return;
    }
    exchange.sendResponseHeaders(status, body.length);
    exchange.getResponseBody().write(body);
    exchange.getResponseBody().flush();
  }

  /** Sends all the messages that result from a POST. */
  void deliver(ResponseQueue responses, boolean modern) throws IOException, InterruptedException {
    SendQueue queue = responses.queue();
    boolean mayStream = accepts("text/event-stream");
    Payload message = queue.poll(MAX_WAIT_BEFORE_STREAMING);
    while (!mayStream && (message == null || !responses.isLast(message))) {
      if (message != null) {
        queue.discard(message);
      }
      message = queue.poll(MAX_WAIT_BEFORE_STREAMING);
    }
    int status = status(responses.errorCode(), modern);
    if (message == null || !responses.isLast(message)) {
      stream(responses, message, () -> true);
    } else if (message.size() == 0) {
      empty(202);
    } else if (prefersStream() && status == 200) {
      stream(responses, message, () -> true);
    } else {
      exchange.getResponseHeaders().set("Content-Type", "application/json");
      exchange.sendResponseHeaders(status, message.size());
      queue.write(message, exchange.getResponseBody());
      exchange.getResponseBody().flush();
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
   * Legacy clients always get 200. They treat 404 as a lost session, and any other status as a
   * broken transport.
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

  /** Streams the queue until its last message, or until the condition is false. */
  void stream(ResponseQueue responses, @Nullable Payload first, BooleanSupplier wanted)
      throws IOException, InterruptedException {
    exchange.getResponseHeaders().set("Content-Type", "text/event-stream");
    exchange.getResponseHeaders().set("X-Accel-Buffering", "no");
    exchange.sendResponseHeaders(200, 0);
    OutputStream body = exchange.getResponseBody();
    SendQueue queue = responses.queue();
    for (Payload message = first; ; message = queue.poll(HEARTBEAT)) {
      if (message == null) {
        body.write(COMMENT);
      } else if (message.size() > 0) {
        body.write(EVENT);
        queue.write(message, body);
        body.write(COMMENT, 1, 2);
      }
      body.flush();
      if ((message != null && responses.isLast(message))
          || queue.isClosed()
          || !wanted.getAsBoolean()) {
        return;
      }
    }
  }
}
