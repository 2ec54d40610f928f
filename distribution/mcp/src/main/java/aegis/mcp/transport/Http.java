package aegis.mcp.transport;

import aegis.mcp.client.Inquiry;
import aegis.mcp.dialogue.Dialogues;
import aegis.mcp.wire.Frame;
import aegis.mcp.wire.Json;
import aegis.mcp.wire.Message;
import aegis.mcp.wire.Protocol;
import aegis.mcp.wire.RpcException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.NullNode;
import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Streamable HTTP at {@code /mcp}, for both eras at once. */
public final class Http implements AutoCloseable {
  public static final String PATH = "/mcp";

  private static final String SESSION = "Mcp-Session-Id";
  private static final String METHODS = "GET, POST, DELETE";

  /** The JDK's server takes its settings only from properties. The user's own win. */
  private static final Map<String, String> SETTINGS =
      Map.of(
          "sun.net.httpserver.nodelay", "true",
          "sun.net.httpserver.maxReqTime", "60",
          "sun.net.httpserver.drainAmount", String.valueOf(4L * Protocol.MOST_BYTES),
          "jdk.httpserver.maxConnections", "2048");

  private final Door door;
  private final Sessions sessions;
  private final HttpServer server;

  /** Starts listening. */
  public Http(Dialogues dialogues, InetSocketAddress address, Door door) throws IOException {
    this.door = door;
    sessions = new Sessions(dialogues);
    SETTINGS.forEach(System.getProperties()::putIfAbsent);
    server = HttpServer.create(address, 128);
    server.setExecutor(dialogues.threads());
    server.createContext("/", this::handle);
    server.start();
    dialogues.every(Duration.ofMinutes(1), sessions::restIdle);
  }

  public int port() {
    return server.getAddress().getPort();
  }

  private void handle(HttpExchange exchange) throws IOException {
    try (exchange) {
      exchange.getResponseHeaders().set("Cache-Control", "no-store");
      try {
        route(exchange);
      } catch (Rejection e) {
        reject(exchange, e, NullNode.getInstance());
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private static void reject(HttpExchange exchange, Rejection rejection, JsonNode id)
      throws IOException {
    if (rejection.status == 401) {
      exchange.getResponseHeaders().set("WWW-Authenticate", "Bearer realm=\"aegis\"");
    } else if (rejection.status == 405) {
      exchange.getResponseHeaders().set("Allow", METHODS);
    }
    new Response(exchange)
        .json(rejection.status, Json.bytes(rejection.error.toResponse(id).tree()));
  }

  private void route(HttpExchange exchange) throws IOException, InterruptedException {
    Headers headers = exchange.getRequestHeaders();
    door.checkAddress(headers);
    if (!List.of(PATH, PATH + "/").contains(String.valueOf(exchange.getRequestURI().getPath()))) {
      throw new Rejection(404, "The gateway is at " + PATH);
    }
    if (answersBrowser(exchange)) {
      return;
    }
    int caller = door.caller(headers);
    String method = exchange.getRequestMethod();
    String session = headers.getFirst(SESSION);
    if (method.equals("POST")) {
      post(exchange, caller);
    } else if (session == null || !List.of("GET", "DELETE").contains(method)) {
      throw new Rejection(405, "Use POST; GET and DELETE need an " + SESSION);
    } else {
      try (Sessions.Entry entry = sessions.find(session, caller)) {
        if (method.equals("GET")) {
          int turn = entry.streams.incrementAndGet();
          new Response(exchange).stream(entry.unasked, null, () -> entry.streams.get() == turn);
        } else {
          sessions.end(entry);
          new Response(exchange).empty(200);
        }
      }
    }
  }

  /** Lets a listed origin read the response, and tells whether that was all that it asked. */
  private boolean answersBrowser(HttpExchange exchange) throws IOException {
    Optional<String> origin = door.listedOrigin(exchange.getRequestHeaders());
    Headers answer = exchange.getResponseHeaders();
    origin.ifPresent(
        listed -> {
          answer.set("Access-Control-Allow-Origin", listed);
          answer.set("Access-Control-Expose-Headers", SESSION);
        });
    if (origin.isEmpty() || !exchange.getRequestMethod().equals("OPTIONS")) {
      return false;
    }
    answer.set("Access-Control-Allow-Methods", METHODS);
    answer.set("Access-Control-Allow-Headers", "*, Authorization");
    new Response(exchange).empty(204);
    return true;
  }

  private void post(HttpExchange exchange, int caller) throws IOException, InterruptedException {
    // A web page can send any other type without asking its browser's leave.
    if (!String.valueOf(exchange.getRequestHeaders().getFirst("Content-Type"))
        .matches("(?i)\\s*application/json\\s*(;.*)?")) {
      throw new Rejection(415, "The Content-Type must be application/json");
    }
    byte[] body = exchange.getRequestBody().readNBytes(Protocol.MOST_BYTES + 1);
    Frame frame =
        body.length > Protocol.MOST_BYTES
            ? Frame.tooLong(body, new byte[0], Protocol.MOST_BYTES)
            : Frame.whole(body);
    try {
      converse(exchange, caller, frame.parse());
    } catch (RpcException e) {
      reject(exchange, new Rejection(frame.isTooLong() ? 413 : 400, e), frame.salvageId());
    } catch (Rejection e) {
      reject(exchange, e, frame.salvageId());
    }
  }

  private void converse(HttpExchange exchange, int caller, JsonNode value)
      throws IOException, InterruptedException {
    Headers headers = exchange.getRequestHeaders();
    Message message = value.isArray() ? null : Message.of(value);
    String version = headers.getFirst(MirroredHeaders.VERSION);
    String session = headers.getFirst(SESSION);
    boolean isRequest = message != null && message.isRequest();
    boolean introduces = message != null && isRequest && message.method().equals("initialize");
    boolean modern =
        (message != null && isRequest && Protocol.isModern(message))
            || (version != null && !Protocol.LEGACY.contains(version) && !introduces);
    if (modern
        && !Protocol.MODERN.equals(version)
        && version != null
        && (message == null || !message.meta(Protocol.VERSION).isTextual())) {
      throw Protocol.unsupported(version);
    }
    boolean begins = introduces && !modern && session == null;
    if (message != null && begins) {
      message.text("protocolVersion");
    } else if (!modern && session == null) {
      throw new Rejection(
          400,
          "The "
              + SESSION
              + " is missing. Begin with initialize, or describe the request in _meta");
    }
    try (Sessions.Entry entry =
        begins
            ? sessions.begin(caller)
            : session != null ? sessions.find(session, caller) : sessions.shared(caller)) {
      if (begins) {
        exchange.getResponseHeaders().set(SESSION, entry.id);
      } else if (message != null && isRequest && modern) {
        MirroredHeaders.check(headers, message, entry.dialogue::inputSchema);
      }
      Mailbox mailbox = new Mailbox();
      Inquiry inquiry = entry.dialogue.receive(value, mailbox);
      try {
        new Response(exchange).deliver(mailbox, modern);
      } finally {
        // Hanging up cancels only in the modern era.
        if (modern && inquiry != null) {
          inquiry.cancel();
        }
      }
    }
  }

  @Override
  public void close() {
    server.stop(0);
  }
}
