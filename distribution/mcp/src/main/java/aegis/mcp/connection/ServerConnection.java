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
 * JSON-RPC with one running server, whose every byte is taken as hostile. Requests get ids of the
 * link's own, never used twice, so a late or forged reply reaches no other request.
 */
public final class ServerConnection {
  public static final Duration FOR_EVER = ChronoUnit.FOREVER.getDuration();

  private static final SecureRandom RANDOM = new SecureRandom();
  private static final Duration MAX_WAIT_FOR_LOG = Duration.ofSeconds(2);
  private static final int LONGEST_LINE = 1 << 30;
  private static final String UNREAD =
      "more than " + (ServerInput.MAX_UNREAD_BYTES >> 20) + "MiB are unread";

  /** The time that a server has to save its work and exit. */
  private static final Duration GRACE = Duration.ofMillis(500);

  /** Takes all that is not a reply. It is called on the link's own thread. */
  public interface Listener {
    void received(ServerConnection link, RpcMessage requestOrNotification);

    /** Comes before the pending requests fail. */
    void ended(ServerConnection link, Outcome outcome);
  }

  private final CatalogEntry offering;
  private final Server server;
  private final Session session;
  private final GatewayContext context;
  private final GatewayThreads threads;
  private final AtomicBoolean killed = new AtomicBoolean();
  private final ServerInput feed;
  private final Map<String, PendingRequest> pending = new ConcurrentHashMap<>();
  private final AtomicLong count = new AtomicLong();
  private final CompletableFuture<Void> logged = new CompletableFuture<>();
  private volatile @Nullable String end;

  public ServerConnection(CatalogEntry offering, Server server, GatewayContext context) {
    this.offering = offering;
    this.server = server;
    this.context = context;
    threads = context.threads();
    session = server.session();
    feed =
        new ServerInput(
            session.stdin(),
            context,
            () -> kill("it read too slowly while others needed room within " + context.memory()));
  }

  /** Starts reading, or kills the server and throws {@link RpcException}. */
  public void start(Listener listener) {
    try {
      threads.execute(this::keepStderr);
      startReading(listener);
    } catch (RpcException noThread) {
      session.kill();
      throw noThread;
    }
  }

  GatewayContext context() {
    return context;
  }

  /** Names the server. */
  @Override
  public String toString() {
    return offering.toString();
  }

  public Server server() {
    return server;
  }

  /** Returns the time that the server has for one request. */
  public Duration timeLimit() {
    return server.limits().time().orElse(FOR_EVER);
  }

  public boolean hasEnded() {
    return end != null;
  }

  /** Returns a fresh id. It can serve as a progress token too. */
  public TextNode newId() {
    return new TextNode(count.incrementAndGet() + "-" + Integer.toHexString(RANDOM.nextInt()));
  }

  /**
   * Sends a request that has an id from {@link #newId}. The asker may be told at once. A large
   * request may wait a few seconds for memory.
   */
  public PendingRequest request(RpcMessage request, Duration allowed, PendingRequest.Asker asker) {
    return request(request, allowed, asker, true);
  }

  private PendingRequest request(
      RpcMessage request, Duration allowed, PendingRequest.Asker asker, boolean mayWrite) {
    String id = request.id().asText();
    Payload line;
    try {
      line = Payload.of(request.tree(), context.memory(), MemoryBudget.MAX_WAIT).endLine();
    } catch (RpcException noRoom) {
      asker.failed(noRoom.getMessage(), true);
      return new PendingRequest(id, asker, allowed, 0);
    }
    PendingRequest sent = new PendingRequest(id, asker, allowed, (int) line.size());
    asker.sending(sent);
    pending.put(id, sent);
    String ended = end;
    if (ended != null) {
      line.close();
      fail(sent, ended, false);
    } else if (!feed.send(line, id, mayWrite)) {
      fail(sent, offering + " is not reading its requests: " + UNREAD, false);
    }
    return sent;
  }

  /** Sends a request of the gateway's own. The future fails with an {@link RpcException}. */
  public CompletableFuture<RpcMessage> ask(RpcMessage request, Duration allowed) {
    CompletableFuture<RpcMessage> reply = new CompletableFuture<>();
    request(request.withId(newId()), allowed, PendingRequest.Asker.of(reply), false);
    return reply;
  }

  /**
   * Sends a notification or a response, and returns its size. It does not block. A response that
   * finds no room becomes an error; if even that finds none, the server is killed.
   */
  public int send(RpcMessage message) {
    Payload line;
    try {
      line = Payload.of(message.tree(), context.memory(), Duration.ZERO).endLine();
    } catch (RpcException noRoom) {
      if (message.isResponse() && !message.isError()) {
        context.notices().report("dropped an answer to " + offering + ": " + noRoom.getMessage());
        return send(noRoom.toResponse(message.id()));
      }
      kill("there is no room for a message to it within " + context.memory());
      return 0;
    }
    return send(line);
  }

  private int send(Payload line) {
    int size = (int) line.size();
    if (!feed.send(line, null, false)) {
      kill(UNREAD);
    }
    return size;
  }

  private void kill(String why) {
    if (end == null && !killed.getAndSet(true)) {
      feed.close();
      context.notices().report(offering + " was killed: " + why);
      threads.executeOrRun(session::kill);
    }
  }

  /** Withdraws a request, and tells whether it was still pending. Its asker hears no more. */
  public boolean cancel(PendingRequest request) {
    boolean was = pending.remove(request.id, request);
    if (was) {
      // There is one for each request at most, so it needs no room of its own.
      send(
          Payload.ofShort(Protocol.cancellation(new TextNode(request.id)), context.memory())
              .endLine());
    }
    return was;
  }

  /** Fails the requests that are overdue. It does not block. */
  public void expire() {
    feed.flush();
    for (PendingRequest request : pending.values()) {
      if (request.isOverdue() && cancel(request)) {
        String why =
            "%s did not answer within its time limit of %s"
                .formatted(offering, Limits.unset().withTime(request.allowed).describe(Limit.TIME));
        request.asker.failed(why, true);
      }
    }
  }

  private void fail(PendingRequest request, String why, boolean atLimit) {
    if (pending.remove(request.id, request)) {
      request.asker.failed(why, atLimit);
    }
  }

  private void startReading(Listener listener) {
    long limit = server.limits().output().orElse(Long.MAX_VALUE);
    LineReader lines =
        new LineReader(
            session.stdout(),
            (int) Math.max(1, Math.min(limit, LONGEST_LINE)),
            context.memory(),
            MemoryBudget.MAX_WAIT);
    ReadLoop.Handler handler =
        line -> {
          take(line, listener);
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
      String why = offering + " has stopped: " + outcome.message();
      end = why;
      feed.close();
      listener.ended(this, outcome);
      pending.values().forEach(request -> fail(request, why, false));
    }
  }

  private void take(RawMessage line, Listener listener) {
    JsonNode value = null;
    try {
      value = line.parse(Long.MAX_VALUE);
    } catch (RpcException noise) {
      discard(line, line.salvageId());
    }
    if (value != null) {
      for (JsonNode each : value.isArray() ? value : List.of(value)) {
        take(each, line, listener);
      }
    }
  }

  private void take(JsonNode value, RawMessage line, Listener listener) {
    RpcMessage message;
    try {
      message = RpcMessage.of(value);
    } catch (RpcException noise) {
      // A server that logs the requests that it gets has not answered them.
      discard(line, value.has("jsonrpc") ? RpcMessage.idOf(value) : Json.object());
      return;
    }
    if (!message.isResponse()) {
      listener.received(this, message);
      return;
    }
    PendingRequest request = pending.remove(message.id().asText());
    if (request == null) {
      offering.log().note("aegis: dropped a reply that nothing waits for");
    } else {
      feed.answered(request.id);
      request.asker.replied(message, line.size());
    }
  }

  private void discard(RawMessage line, JsonNode id) {
    offering.log().note(line.start());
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
      fail(request, offering + " answered with " + what, atLimit);
    } else if (atLimit) {
      context
          .notices()
          .reportSome("dropped messages", offering + " sent " + what + ", which was dropped");
    }
  }

  private void keepStderr() {
    byte[] chunk = new byte[16 << 10];
    try {
      for (int size; (size = session.stderr().read(chunk)) >= 0; ) {
        offering.log().write(chunk, size);
      }
    } catch (IOException e) {
      offering.log().note("aegis: gave up reading stderr: " + e);
    } finally {
      logged.complete(null);
    }
  }

  private Outcome awaitEnd() {
    try {
      if (session.await(GRACE).isEmpty()) {
        session.kill();
      }
      GatewayThreads.awaitBriefly(logged, MAX_WAIT_FOR_LOG);
      return session.await();
    } catch (InterruptedException e) {
      session.kill();
      return awaitEnd();
    }
  }

  /** Gives the servers end of file, and waits for them to exit for at most the {@link #GRACE}. */
  private static void askToExit(List<ServerConnection> links) {
    long deadline = System.nanoTime() + GRACE.toNanos();
    links.forEach(link -> link.threads.tryExecute(link::closeStdin));
    try {
      for (ServerConnection link : links) {
        link.session.await(Duration.ofNanos(Math.max(0, deadline - System.nanoTime())));
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void closeStdin() {
    try {
      session.stdin().close();
    } catch (IOException closed) {
      // It is to be killed in any case.
    }
  }

  /** Kills the servers after their grace, and does not wait for them to die. */
  public static void stop(List<ServerConnection> links) {
    askToExit(links);
    links.forEach(link -> link.threads.executeOrRun(link.session::kill));
  }

  /** Kills the server after its grace, and waits for it to die. */
  public void close() {
    askToExit(List.of(this));
    session.kill();
  }
}
