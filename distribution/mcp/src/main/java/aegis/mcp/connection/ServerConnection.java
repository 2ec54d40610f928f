package aegis.mcp.connection;

import aegis.api.Limit;
import aegis.api.Limits;
import aegis.api.Outcome;
import aegis.api.Session;
import aegis.host.Server;
import aegis.mcp.catalog.CatalogEntry;
import aegis.mcp.memory.MemoryBudget;
import aegis.mcp.runtime.GatewayContext;
import aegis.mcp.runtime.GatewayThreads;
import aegis.mcp.runtime.ReadLoop;
import aegis.mcp.wire.Json;
import aegis.mcp.wire.LineReader;
import aegis.mcp.wire.Payload;
import aegis.mcp.wire.Protocol;
import aegis.mcp.wire.RawMessage;
import aegis.mcp.wire.RpcException;
import aegis.mcp.wire.RpcMessage;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.TextNode;
import java.io.IOException;
import java.security.SecureRandom;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * A JSON-RPC connection to one running server, whose output is untrusted. The connection gives each
 * request a new id and never reuses one, so a late or forged reply cannot be matched to another
 * request.
 */
public final class ServerConnection {
  public static final Duration NO_TIME_LIMIT = ChronoUnit.FOREVER.getDuration();

  private static final SecureRandom RANDOM = new SecureRandom();
  private static final Duration MAX_WAIT_FOR_LOG = Duration.ofSeconds(2);
  private static final int MAX_LINE_BYTES = 1 << 30;
  private static final String TOO_MUCH_UNREAD =
      "more than " + (ServerInput.MAX_UNREAD_BYTES >> 20) + "MiB are unread";

  /** The time that a server has to save its work and exit. */
  private static final Duration EXIT_GRACE_PERIOD = Duration.ofMillis(500);

  /**
   * Receives every message that is not a reply. It is called on the thread that reads the server.
   */
  public interface Listener {
    void received(ServerConnection connection, RpcMessage requestOrNotification);

    /** Is called before the pending requests fail. */
    void ended(ServerConnection connection, Outcome outcome);
  }

  private final CatalogEntry entry;
  private final Server server;
  private final Session session;
  private final GatewayContext context;
  private final GatewayThreads threads;
  private final AtomicBoolean killed = new AtomicBoolean();
  private final ServerInput input;
  private final Map<String, PendingRequest> pending = new ConcurrentHashMap<>();
  private final AtomicLong count = new AtomicLong();
  private final CompletableFuture<Void> stderrLogged = new CompletableFuture<>();
  private volatile @Nullable String endReason;

  public ServerConnection(CatalogEntry entry, Server server, GatewayContext context) {
    this.entry = entry;
    this.server = server;
    this.context = context;
    threads = context.threads();
    session = server.session();
    input =
        new ServerInput(
            session.stdin(),
            context,
            () -> kill("it read too slowly while others needed room within " + context.memory()));
  }

  /** Starts reading, or kills the server and throws {@link RpcException}. */
  public void start(Listener listener) {
    try {
      threads.execute(this::logStderr);
      startReading(listener);
    } catch (RpcException noThread) {
      session.kill();
      throw noThread;
    }
  }

  GatewayContext context() {
    return context;
  }

  /** Returns the server's name, for messages. */
  @Override
  public String toString() {
    return entry.toString();
  }

  public Server server() {
    return server;
  }

  /** Returns the time that the server has for one request. */
  public Duration timeLimit() {
    return server.limits().time().orElse(NO_TIME_LIMIT);
  }

  public boolean hasEnded() {
    return endReason != null;
  }

  /** Returns a fresh id. It can serve as a progress token too. */
  public TextNode newId() {
    return new TextNode(count.incrementAndGet() + "-" + Integer.toHexString(RANDOM.nextInt()));
  }

  /**
   * Sends a request that has an id from {@link #newId}. The callback may be called before this
   * returns. A large request may wait a few seconds for memory.
   */
  public PendingRequest request(
      RpcMessage request, Duration timeout, PendingRequest.Callback callback) {
    return request(request, timeout, callback, true);
  }

  private PendingRequest request(
      RpcMessage request, Duration timeout, PendingRequest.Callback callback, boolean mayWrite) {
    String id = request.id().asText();
    Payload line;
    try {
      line = Payload.of(request.tree(), context.memory(), MemoryBudget.MAX_WAIT).endLine();
    } catch (RpcException noRoom) {
      callback.failed(noRoom.getMessage(), true);
      return new PendingRequest(id, callback, timeout, 0);
    }
    PendingRequest sent = new PendingRequest(id, callback, timeout, (int) line.size());
    callback.sending(sent);
    pending.put(id, sent);
    String ended = endReason;
    if (ended != null) {
      line.close();
      fail(sent, ended, false);
    } else if (!input.send(line, id, mayWrite)) {
      fail(sent, entry + " is not reading its requests: " + TOO_MUCH_UNREAD, false);
    }
    return sent;
  }

  /** Sends a request of the gateway's own. The future fails with an {@link RpcException}. */
  public CompletableFuture<RpcMessage> ask(RpcMessage request, Duration timeout) {
    CompletableFuture<RpcMessage> reply = new CompletableFuture<>();
    request(request.withId(newId()), timeout, PendingRequest.Callback.of(reply), false);
    return reply;
  }

  /**
   * Sends a notification or a response without blocking, and returns its size. If there is no
   * memory for a response, an error is sent instead. If there is none for that or for a
   * notification, the server is killed.
   */
  public int send(RpcMessage message) {
    Payload line;
    try {
      line = Payload.of(message.tree(), context.memory(), Duration.ZERO).endLine();
    } catch (RpcException noRoom) {
      if (message.isResponse() && !message.isError()) {
        context.notices().report("dropped an answer to " + entry + ": " + noRoom.getMessage());
        return send(noRoom.toResponse(message.id()));
      }
      kill("there is no room for a message to it within " + context.memory());
      return 0;
    }
    return send(line);
  }

  private int send(Payload line) {
    int size = (int) line.size();
    if (!input.send(line, null, false)) {
      kill(TOO_MUCH_UNREAD);
    }
    return size;
  }

  private void kill(String why) {
    if (endReason == null && !killed.getAndSet(true)) {
      input.close();
      context.notices().report(entry + " was killed: " + why);
      threads.executeOrRun(session::kill);
    }
  }

  /**
   * Cancels a request, and tells whether it was still pending. If so, its callback is not called
   * again.
   */
  public boolean cancel(PendingRequest request) {
    boolean wasPending = pending.remove(request.id, request);
    if (wasPending) {
      // Each request has at most one cancellation, so this need not wait for memory.
      send(
          Payload.ofShort(Protocol.cancellation(new TextNode(request.id)), context.memory())
              .endLine());
    }
    return wasPending;
  }

  /** Fails the requests that are overdue. It does not block. */
  public void expire() {
    input.flush();
    for (PendingRequest request : pending.values()) {
      if (request.isOverdue() && cancel(request)) {
        String why =
            "%s did not answer within its time limit of %s"
                .formatted(entry, Limits.unset().withTime(request.timeout).describe(Limit.TIME));
        request.callback.failed(why, true);
      }
    }
  }

  private void fail(PendingRequest request, String why, boolean atLimit) {
    if (pending.remove(request.id, request)) {
      request.callback.failed(why, atLimit);
    }
  }

  private void startReading(Listener listener) {
    long limit = server.limits().output().orElse(Long.MAX_VALUE);
    LineReader lines =
        new LineReader(
            session.stdout(),
            (int) Math.max(1, Math.min(limit, MAX_LINE_BYTES)),
            context.memory(),
            MemoryBudget.MAX_WAIT);
    ReadLoop.Handler handler =
        line -> {
          dispatch(line, listener);
          return true;
        };
    new ReadLoop(threads, lines, handler, failure -> endOfOutput(failure, listener)).start();
  }

  private void endOfOutput(@Nullable Throwable failure, Listener listener) {
    try {
      if (failure != null) {
        kill("the gateway could not read from it: " + failure);
      }
    } finally {
      Outcome outcome = awaitEnd();
      String why = entry + " has stopped: " + outcome.message();
      endReason = why;
      input.close();
      listener.ended(this, outcome);
      pending.values().forEach(request -> fail(request, why, false));
    }
  }

  private void dispatch(RawMessage line, Listener listener) {
    JsonNode value = null;
    try {
      value = line.parse(Long.MAX_VALUE);
    } catch (RpcException malformed) {
      discard(line, line.recoverId());
    }
    if (value != null) {
      for (JsonNode each : value.isArray() ? value : List.of(value)) {
        dispatch(each, line, listener);
      }
    }
  }

  private void dispatch(JsonNode value, RawMessage line, Listener listener) {
    RpcMessage message;
    try {
      message = RpcMessage.of(value);
    } catch (RpcException malformed) {
      // Without "jsonrpc", this may be a log line that quotes a request's id, and not an answer.
      discard(line, value.has("jsonrpc") ? RpcMessage.idOf(value) : Json.object());
      return;
    }
    if (!message.isResponse()) {
      listener.received(this, message);
      return;
    }
    PendingRequest request = pending.remove(message.id().asText());
    if (request == null) {
      entry.log().note("aegis: dropped a reply that nothing waits for");
    } else {
      input.answered(request.id);
      request.callback.replied(message, line.size());
    }
  }

  private void discard(RawMessage line, JsonNode id) {
    entry.log().note(line.start());
    PendingRequest request = pending.get(id.asText());
    boolean isTooLong = line.fault() == RawMessage.Fault.TOO_LONG;
    boolean atLimit = isTooLong || line.fault() == RawMessage.Fault.NO_MEMORY;
    String what =
        isTooLong
            ? "more than its output limit of " + server.limits().describe(Limit.OUTPUT)
            : atLimit
                ? "a message for which there is no room within " + context.memory()
                : "a malformed message";
    if (request != null) {
      fail(request, entry + " answered with " + what, atLimit);
    } else if (atLimit) {
      context
          .notices()
          .reportThrottled("dropped messages", entry + " sent " + what + ", which was dropped");
    }
  }

  private void logStderr() {
    byte[] chunk = new byte[16 << 10];
    try {
      for (int size; (size = session.stderr().read(chunk)) >= 0; ) {
        entry.log().write(chunk, size);
      }
    } catch (IOException e) {
      entry.log().note("aegis: gave up reading stderr: " + e);
    } finally {
      stderrLogged.complete(null);
    }
  }

  private Outcome awaitEnd() {
    try {
      if (session.await(EXIT_GRACE_PERIOD).isEmpty()) {
        session.kill();
      }
      GatewayThreads.awaitBriefly(stderrLogged, MAX_WAIT_FOR_LOG);
      return session.await();
    } catch (InterruptedException e) {
      session.kill();
      return awaitEnd();
    }
  }

  /** Closes the servers' stdin, and waits at most {@link #EXIT_GRACE_PERIOD} for them to exit. */
  private static void askToExit(List<ServerConnection> connections) {
    long deadline = System.nanoTime() + EXIT_GRACE_PERIOD.toNanos();
    connections.forEach(connection -> connection.threads.tryExecute(connection::closeStdin));
    try {
      for (ServerConnection connection : connections) {
        connection.session.await(Duration.ofNanos(Math.max(0, deadline - System.nanoTime())));
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void closeStdin() {
    try {
      session.stdin().close();
    } catch (IOException closed) {
      // The server will be killed in any case.
    }
  }

  /** Kills the servers after the grace period, and does not wait for them to die. */
  public static void stop(List<ServerConnection> connections) {
    askToExit(connections);
    connections.forEach(connection -> connection.threads.executeOrRun(connection.session::kill));
  }

  /** Kills the server after the grace period, and waits for it to die. */
  public void close() {
    askToExit(List.of(this));
    session.kill();
  }
}
