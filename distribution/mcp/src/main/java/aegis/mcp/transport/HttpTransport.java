package aegis.mcp.transport;

import aegis.mcp.memory.MemoryBudget;
import aegis.mcp.metrics.GatewayMetrics;
import aegis.mcp.runtime.GatewayContext;
import aegis.mcp.session.McpSessions;
import aegis.mcp.users.Caller;
import aegis.mcp.users.Callers;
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
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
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
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Streamable HTTP at {@code /mcp}, for both eras at once. */
public final class HttpTransport implements AutoCloseable {
  public static final String PATH = "/mcp";

  private static final String SESSION = "Mcp-Session-Id";
  private static final String METHODS = "GET, POST, DELETE";

  /**
   * The JDK's server reads its settings only from system properties. Values that the user has set
   * take precedence.
   */
  private static final Map<String, String> SETTINGS =
      Map.of(
          "sun.net.httpserver.nodelay",
          "true",
          "sun.net.httpserver.maxReqTime",
          "60",
          "sun.net.httpserver.drainAmount",
          String.valueOf(4L * Protocol.MAX_BYTES),
          "sun.net.httpserver.maxReqHeaderSize",
          String.valueOf(32 << 10));

  private static final int MAX_CONNECTIONS = 2048;
  private static final Duration TOKEN_CHECK_INTERVAL = Duration.ofMillis(200);

  /** A connection's buffers and headers are not reserved, so a small budget allows fewer. */
  private static final int BUDGET_PER_CONNECTION = 256 << 10;

  private final GatewayContext context;
  private final Set<ResponseQueue> delivering = ConcurrentHashMap.newKeySet();
  private final HttpAccessPolicy accessPolicy;
  private final HttpSessionTable sessions;
  private final HttpServer server;
  private final McpSessions mcpSessions;
  private final Callers callers;
  private final GatewayMetrics metrics;
  private final AtomicInteger openPosts = new AtomicInteger();

  /** Starts listening, with TLS if there is a certificate. */
  public HttpTransport(
      McpSessions mcpSessions,
      InetSocketAddress address,
      HttpAccessPolicy accessPolicy,
      Callers callers,
      @Nullable ServerCertificate certificate)
      throws IOException {
    this.accessPolicy = accessPolicy;
    context = mcpSessions.context();
    sessions = new HttpSessionTable(mcpSessions);
    this.mcpSessions = mcpSessions;
    this.callers = callers;
    metrics = new GatewayMetrics(mcpSessions);
    callers.listeners().add(sessions::callerChanged);
    SETTINGS.forEach(System.getProperties()::putIfAbsent);
    long connections = Math.min(MAX_CONNECTIONS, context.memory().limit() / BUDGET_PER_CONNECTION);
    System.getProperties()
        .putIfAbsent("jdk.httpserver.maxConnections", String.valueOf(connections));
    // The default of 200 would close the connections of a larger team between their requests.
    System.getProperties()
        .putIfAbsent("sun.net.httpserver.maxIdleConnections", String.valueOf(connections / 2));
    if (certificate == null) {
      server = HttpServer.create(address, 128);
    } else {
      HttpsServer secure = HttpsServer.create(address, 128);
      secure.setHttpsConfigurator(new HttpsConfigurator(certificate.context()));
      mcpSessions.every(Duration.ofSeconds(1), certificate::refresh);
      server = secure;
    }
    server.setExecutor(context.threads());
    server.createContext("/", this::handle);
    server.start();
    mcpSessions.every(TOKEN_CHECK_INTERVAL, callers::refresh);
    mcpSessions.every(Duration.ofMinutes(1), sessions::suspendIdle);
    mcpSessions.every(Duration.ofSeconds(1), this::cutOffStalled);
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
        .reportThrottled(
            "HTTP requests refused with the status " + rejection.status,
            "refused an HTTP request with %d: %s"
                .formatted(rejection.status, rejection.getMessage()));
    metrics.rejected(rejection.status);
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
    String path = String.valueOf(exchange.getRequestURI().getPath());
    boolean reads = List.of("GET", "HEAD").contains(exchange.getRequestMethod());
    // A load balancer may use any name, and learns nothing here but that the gateway is up.
    if (reads && path.equals("/health")) {
      boolean stopping = mcpSessions.isStopping();
      new HttpResponseWriter(exchange)
          .json(
              stopping ? 503 : 200,
              Json.line(Json.object().put("status", stopping ? "stopping" : "ok")));
      return;
    }
    accessPolicy.checkAddress(headers);
    if (reads && path.equals("/metrics")) {
      new HttpResponseWriter(exchange)
          .whole(200, GatewayMetrics.CONTENT_TYPE, metrics.scrape(caller(headers)::mayUse));
      return;
    }
    if (!List.of(PATH, PATH + "/").contains(path)) {
      throw new HttpRejection(404, "The gateway is at " + PATH);
    }
    if (handleCors(exchange)) {
      return;
    }
    Caller caller = caller(headers);
    String method = exchange.getRequestMethod();
    String session = headers.getFirst(SESSION);
    if (method.equals("POST")) {
      openPosts.incrementAndGet();
      try {
        post(exchange, caller);
      } finally {
        openPosts.decrementAndGet();
      }
    } else if (session == null || !List.of("GET", "DELETE").contains(method)) {
      throw new HttpRejection(405, "Use POST; GET and DELETE need an " + SESSION);
    } else {
      try (HttpSessionTable.Entry entry = sessions.find(session, caller)) {
        if (method.equals("GET")) {
          int streamNumber = entry.streams.incrementAndGet();
          writeInterruptibly(
              entry.unsolicited,
              () ->
                  new HttpResponseWriter(exchange)
                      .stream(entry.unsolicited, null, () -> entry.streams.get() == streamNumber));
        } else {
          sessions.end(entry);
          new HttpResponseWriter(exchange).empty(200);
        }
      }
    }
  }

  private Caller caller(Headers headers) {
    return callers.find(HttpAccessPolicy.token(headers)).orElseThrow(HttpRejection::unauthorized);
  }

  private interface WriteAction {
    void run() throws IOException, InterruptedException;
  }

  /** Runs a write action so that it is interrupted if the client is cut off. */
  private void writeInterruptibly(ResponseQueue responses, WriteAction work)
      throws IOException, InterruptedException {
    responses.attach();
    delivering.add(responses);
    try {
      work.run();
    } finally {
      if (responses.detach()) {
        delivering.remove(responses);
      }
    }
  }

  /**
   * Adds the CORS headers for a listed origin. Returns true if the request was a preflight, which
   * is then answered.
   */
  private boolean handleCors(HttpExchange exchange) throws IOException {
    Optional<String> origin = accessPolicy.listedOrigin(exchange.getRequestHeaders());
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

  private void post(HttpExchange exchange, Caller caller) throws IOException, InterruptedException {
    // A web page can send some other content types without a CORS preflight.
    if (!String.valueOf(exchange.getRequestHeaders().getFirst("Content-Type"))
        .matches("(?i)\\s*application/json\\s*(;.*)?")) {
      throw new HttpRejection(415, "The Content-Type must be application/json");
    }
    // Once the request is handed over, only the conversation keeps it in memory.
    Accepted accepted;
    try (RawMessage raw = read(exchange.getRequestBody())) {
      try {
        accepted = accept(exchange, caller, raw);
      } catch (RpcException e) {
        reject(exchange, new HttpRejection(status(raw.fault()), e), raw.recoverId());
        return;
      } catch (HttpRejection e) {
        reject(exchange, e, raw.recoverId());
        return;
      }
    }
    try (HttpSessionTable.Entry entry = accepted.entry();
        ResponseQueue responses = accepted.responses()) {
      writeInterruptibly(
          responses, () -> new HttpResponseWriter(exchange).deliver(responses, accepted.modern()));
    } finally {
      // A disconnect cancels the request only in the modern era.
      if (accepted.modern()) {
        accepted.cancel().run();
      }
    }
  }

  private RawMessage read(InputStream body) throws IOException {
    try (RawMessageBuilder raw =
        new RawMessageBuilder(Protocol.MAX_BYTES, context.memory(), MemoryBudget.MAX_WAIT)) {
      byte[] buffer = new byte[8 << 10];
      for (int size; !raw.isTooLong() && (size = body.read(buffer)) >= 0; ) {
        raw.append(buffer, 0, size);
      }
      return raw.build();
    }
  }

  private static int status(RawMessage.@Nullable Fault fault) {
    if (fault == RawMessage.Fault.TOO_LONG || fault == RawMessage.Fault.TOO_MANY_VALUES) {
      return 413;
    }
    return fault == RawMessage.Fault.NO_MEMORY ? 503 : 400;
  }

  /**
   * A message that a conversation has accepted. The caller must close the entry and the response
   * queue.
   */
  private record Accepted(
      HttpSessionTable.Entry entry, ResponseQueue responses, boolean modern, Runnable cancel) {}

  private Accepted accept(HttpExchange exchange, Caller caller, RawMessage raw) {
    JsonNode value = raw.parse(Protocol.MAX_VALUES);
    Headers headers = exchange.getRequestHeaders();
    RpcMessage message = value.isArray() ? null : RpcMessage.of(value);
    String version = headers.getFirst(MirroredHeaders.VERSION);
    String session = headers.getFirst(SESSION);
    boolean isRequest = message != null && message.isRequest();
    boolean isInitialize = message != null && isRequest && message.method().equals("initialize");
    boolean modern =
        (message != null && isRequest && Protocol.isModern(message))
            || (version != null && !Protocol.LEGACY.contains(version) && !isInitialize);
    if (modern
        && !Protocol.MODERN.equals(version)
        && version != null
        && (message == null || !message.meta(Protocol.VERSION).isTextual())) {
      throw Protocol.unsupported(version);
    }
    if (isRequest && mcpSessions.isStopping()) {
      throw new HttpRejection(503, "The gateway is stopping");
    }
    boolean begins = isInitialize && !modern && session == null;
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
        MirroredHeaders.check(headers, message, entry.mcpSession::inputSchema);
      }
      ResponseQueue responses = new ResponseQueue(context, true);
      responses.attach();
      return new Accepted(
          entry, responses, modern, entry.mcpSession.receive(value, raw.memory(), responses));
    } catch (RuntimeException e) {
      entry.close();
      throw e;
    }
  }

  @Override
  public void close() {
    // The last answers may still be on their way out.
    long deadline = System.nanoTime() + Duration.ofSeconds(1).toNanos();
    while (openPosts.get() > 0 && deadline - System.nanoTime() > 0) {
      LockSupport.parkNanos(Duration.ofMillis(5).toNanos());
    }
    server.stop(0);
  }
}
