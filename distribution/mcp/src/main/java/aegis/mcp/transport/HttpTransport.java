package aegis.mcp.transport;

import aegis.mcp.memory.MemoryBudget;
import aegis.mcp.runtime.GatewayContext;
import aegis.mcp.session.McpSessions;
import aegis.mcp.wire.Json;
import aegis.mcp.wire.Protocol;
import aegis.mcp.wire.RawMessage;
import aegis.mcp.wire.RawMessageBuilder;
import aegis.mcp.wire.RpcException;
import aegis.mcp.wire.RpcMessage;
import aegis.mcp.wire.SendQueue;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.NullNode;
import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Streamable HTTP at {@code /mcp}, for both eras at once. */
public final class HttpTransport implements AutoCloseable {
  public static final String PATH = "/mcp";

  private static final String SESSION = "Mcp-Session-Id";
  private static final String METHODS = "GET, POST, DELETE";

  /** The JDK's server takes its settings only from properties. The user's own win. */
  private static final Map<String, String> SETTINGS =
      Map.of(
          "sun.net.httpserver.nodelay",
          "true",
          "sun.net.httpserver.maxReqTime",
          "60",
          "sun.net.httpserver.drainAmount",
          String.valueOf(4L * Protocol.MOST_BYTES),
          "sun.net.httpserver.maxReqHeaderSize",
          String.valueOf(32 << 10));

  private static final int MAX_CONNECTIONS = 2048;

  /** A connection's buffers and headers are not reserved, so a small budget allows fewer. */
  private static final int BUDGET_PER_CONNECTION = 256 << 10;

  private final GatewayContext context;
  private final Set<ResponseQueue> delivering = ConcurrentHashMap.newKeySet();
  private final HttpAccessPolicy door;
  private final HttpSessionTable sessions;
  private final HttpServer server;

  /** Starts listening. */
  public HttpTransport(McpSessions dialogues, InetSocketAddress address, HttpAccessPolicy door)
      throws IOException {
    this.door = door;
    context = dialogues.context();
    sessions = new HttpSessionTable(dialogues);
    SETTINGS.forEach(System.getProperties()::putIfAbsent);
    long connections = Math.min(MAX_CONNECTIONS, context.memory().limit() / BUDGET_PER_CONNECTION);
    System.getProperties()
        .putIfAbsent("jdk.httpserver.maxConnections", String.valueOf(connections));
    server = HttpServer.create(address, 128);
    server.setExecutor(context.threads());
    server.createContext("/", this::handle);
    server.start();
    dialogues.every(Duration.ofMinutes(1), sessions::restIdle);
    dialogues.every(Duration.ofSeconds(1), this::cutOffStalled);
  }

  private void cutOffStalled() {
    delivering.stream()
        .map(ResponseQueue::queue)
        .filter(queue -> queue.isStalled(ResponseQueue.MAX_STALL))
        .forEach(SendQueue::cutOff);
  }

  public int port() {
    return server.getAddress().getPort();
  }

  private void handle(HttpExchange exchange) throws IOException {
    try (exchange) {
      exchange.getResponseHeaders().set("Cache-Control", "no-store");
      try {
        route(exchange);
      } catch (HttpRejection e) {
        reject(exchange, e, NullNode.getInstance());
      } catch (InterruptedException cutOff) {
        // With the flag set, closing the exchange closes the connection and does not wait for it.
        Thread.currentThread().interrupt();
        throw new InterruptedIOException("the client was cut off");
      }
    }
  }

  private void reject(HttpExchange exchange, HttpRejection rejection, JsonNode id)
      throws IOException {
    context
        .notices()
        .reportSome(
            "HTTP requests refused with the status " + rejection.status,
            "refused an HTTP request with %d: %s"
                .formatted(rejection.status, rejection.getMessage()));
    if (rejection.status == 401) {
      exchange.getResponseHeaders().set("WWW-Authenticate", "Bearer realm=\"aegis\"");
    } else if (rejection.status == 405) {
      exchange.getResponseHeaders().set("Allow", METHODS);
    }
    new HttpResponseWriter(exchange)
        .json(rejection.status, Json.bytes(rejection.error.toResponse(id).tree()));
  }

  private void route(HttpExchange exchange) throws IOException, InterruptedException {
    Headers headers = exchange.getRequestHeaders();
    door.checkAddress(headers);
    if (!List.of(PATH, PATH + "/").contains(String.valueOf(exchange.getRequestURI().getPath()))) {
      throw new HttpRejection(404, "The gateway is at " + PATH);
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
      throw new HttpRejection(405, "Use POST; GET and DELETE need an " + SESSION);
    } else {
      try (HttpSessionTable.Entry entry = sessions.find(session, caller)) {
        if (method.equals("GET")) {
          int turn = entry.streams.incrementAndGet();
          writing(
              entry.unasked,
              () ->
                  new HttpResponseWriter(exchange)
                      .stream(entry.unasked, null, () -> entry.streams.get() == turn));
        } else {
          sessions.end(entry);
          new HttpResponseWriter(exchange).empty(200);
        }
      }
    }
  }

  private interface Writing {
    void run() throws IOException, InterruptedException;
  }

  /** Writes from a mailbox, in such a way that the client can be cut off meanwhile. */
  private void writing(ResponseQueue mailbox, Writing work)
      throws IOException, InterruptedException {
    mailbox.attach();
    delivering.add(mailbox);
    try {
      work.run();
    } finally {
      if (mailbox.detach()) {
        delivering.remove(mailbox);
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
    new HttpResponseWriter(exchange).empty(204);
    return true;
  }

  private void post(HttpExchange exchange, int caller) throws IOException, InterruptedException {
    // A web page can send any other type without asking its browser's leave.
    if (!String.valueOf(exchange.getRequestHeaders().getFirst("Content-Type"))
        .matches("(?i)\\s*application/json\\s*(;.*)?")) {
      throw new HttpRejection(415, "The Content-Type must be application/json");
    }
    // Once the request is handed over, only the conversation keeps it in memory.
    Accepted accepted;
    try (RawMessage frame = read(exchange.getRequestBody())) {
      try {
        accepted = accept(exchange, caller, frame);
      } catch (RpcException e) {
        reject(exchange, new HttpRejection(status(frame.fault()), e), frame.salvageId());
        return;
      } catch (HttpRejection e) {
        reject(exchange, e, frame.salvageId());
        return;
      }
    }
    try (HttpSessionTable.Entry entry = accepted.entry();
        ResponseQueue mailbox = accepted.mailbox()) {
      writing(mailbox, () -> new HttpResponseWriter(exchange).deliver(mailbox, accepted.modern()));
    } finally {
      // Hanging up cancels only in the modern era.
      if (accepted.modern()) {
        accepted.cancel().run();
      }
    }
  }

  private RawMessage read(InputStream body) throws IOException {
    try (RawMessageBuilder frame =
        new RawMessageBuilder(Protocol.MOST_BYTES, context.memory(), MemoryBudget.MAX_WAIT)) {
      byte[] buffer = new byte[8 << 10];
      for (int size; !frame.isTooLong() && (size = body.read(buffer)) >= 0; ) {
        frame.append(buffer, 0, size);
      }
      return frame.build();
    }
  }

  private static int status(RawMessage.@Nullable Fault fault) {
    if (fault == RawMessage.Fault.TOO_LONG || fault == RawMessage.Fault.TOO_MANY_VALUES) {
      return 413;
    }
    return fault == RawMessage.Fault.NO_MEMORY ? 503 : 400;
  }

  /** A message that a conversation has taken. The entry and the mailbox are to be closed. */
  private record Accepted(
      HttpSessionTable.Entry entry, ResponseQueue mailbox, boolean modern, Runnable cancel) {}

  private Accepted accept(HttpExchange exchange, int caller, RawMessage frame) {
    JsonNode value = frame.parse(Protocol.MAX_VALUES);
    Headers headers = exchange.getRequestHeaders();
    RpcMessage message = value.isArray() ? null : RpcMessage.of(value);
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
      throw new HttpRejection(
          400,
          "The "
              + SESSION
              + " is missing. Begin with initialize, or describe the request in _meta");
    }
    HttpSessionTable.Entry entry =
        begins
            ? sessions.begin(caller)
            : session != null ? sessions.find(session, caller) : sessions.shared(caller);
    try {
      if (begins) {
        exchange.getResponseHeaders().set(SESSION, entry.id);
      } else if (message != null && isRequest && modern) {
        MirroredHeaders.check(headers, message, entry.dialogue::inputSchema);
      }
      ResponseQueue mailbox = new ResponseQueue(context, true);
      mailbox.attach();
      return new Accepted(
          entry, mailbox, modern, entry.dialogue.receive(value, frame.memory(), mailbox));
    } catch (RuntimeException e) {
      entry.close();
      throw e;
    }
  }

  @Override
  public void close() {
    server.stop(0);
  }
}
