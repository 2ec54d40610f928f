package aegis.mcp.link;

import aegis.api.Limit;
import aegis.api.Limits;
import aegis.api.Outcome;
import aegis.api.Session;
import aegis.host.Server;
import aegis.mcp.catalog.Offering;
import aegis.mcp.wire.Frame;
import aegis.mcp.wire.Json;
import aegis.mcp.wire.Lines;
import aegis.mcp.wire.Message;
import aegis.mcp.wire.Protocol;
import aegis.mcp.wire.RpcException;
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
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * JSON-RPC with one running server, whose every byte is taken as hostile. Requests get ids of the
 * link's own, never used twice, so a late or forged reply reaches no other request.
 */
public final class Link {
  public static final Duration FOR_EVER = ChronoUnit.FOREVER.getDuration();

  private static final SecureRandom RANDOM = new SecureRandom();
  private static final int LONGEST_LINE = 1 << 30;
  private static final Duration GRACE = Duration.ofMillis(500);

  /** Takes all that is not a reply. It is called on the link's own thread. */
  public interface Listener {
    void received(Link link, Message requestOrNotification);

    /** Comes before the pending requests fail. */
    void ended(Link link, Outcome outcome);
  }

  private final Offering offering;
  private final Server server;
  private final Session session;
  private final Executor threads;
  private final Feed feed;
  private final Map<String, Pending> pending = new ConcurrentHashMap<>();
  private final AtomicLong count = new AtomicLong();
  private final CompletableFuture<Void> logged = new CompletableFuture<>();
  private volatile @Nullable String end;

  public Link(Offering offering, Server server, Executor threads) {
    this.offering = offering;
    this.server = server;
    this.threads = threads;
    session = server.session();
    feed = new Feed(session.stdin(), threads);
  }

  /** Starts reading. */
  public void start(Listener listener) {
    threads.execute(() -> read(listener));
    threads.execute(this::keepStderr);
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

  /** Sends a request that has an id from {@link #newId}. The asker may be told at once. */
  public Pending request(Message request, Duration allowed, Pending.Asker asker) {
    byte[] line = Json.line(request.tree());
    Pending sent = new Pending(request.id().asText(), asker, allowed, line.length);
    pending.put(sent.id, sent);
    String ended = end;
    if (ended != null) {
      fail(sent, ended, false);
    } else if (!feed.send(line, sent.id)) {
      fail(sent, offering + " is not reading its requests", false);
    }
    return sent;
  }

  /** Sends a request of the gateway's own. The future fails with an {@link RpcException}. */
  public CompletableFuture<Message> ask(Message request, Duration allowed) {
    CompletableFuture<Message> reply = new CompletableFuture<>();
    request(request.withId(newId()), allowed, Pending.Asker.of(reply));
    return reply;
  }

  /** Sends a notification or a response, and returns its size. */
  public int send(Message message) {
    byte[] line = Json.line(message.tree());
    if (!feed.send(line, null)) {
      threads.execute(session::kill);
    }
    return line.length;
  }

  /** Withdraws a request, and tells whether it was still pending. Its asker hears no more. */
  public boolean cancel(Pending request) {
    boolean was = pending.remove(request.id, request);
    if (was) {
      send(Protocol.cancellation(new TextNode(request.id)));
    }
    return was;
  }

  /** Fails the requests that are overdue. It does not block. */
  public void expire() {
    for (Pending request : pending.values()) {
      if (request.isOverdue() && cancel(request)) {
        String why =
            "%s did not answer within its time limit of %s"
                .formatted(offering, Limits.unset().withTime(request.allowed).describe(Limit.TIME));
        threads.execute(() -> request.asker.failed(why, true));
      }
    }
  }

  private void fail(Pending request, String why, boolean atLimit) {
    if (pending.remove(request.id, request)) {
      request.asker.failed(why, atLimit);
    }
  }

  private void read(Listener listener) {
    long limit = server.limits().output().orElse(Long.MAX_VALUE);
    Lines lines = new Lines(session.stdout(), (int) Math.max(1, Math.min(limit, LONGEST_LINE)));
    try {
      for (Frame line; (line = lines.next()) != null; ) {
        take(line, listener);
      }
    } catch (IOException | RuntimeException | OutOfMemoryError e) {
      offering.log().note("aegis: gave up reading: " + e);
    } finally {
      Outcome outcome = awaitEnd();
      String why = offering + " has stopped: " + outcome.message();
      end = why;
      listener.ended(this, outcome);
      pending.values().forEach(request -> fail(request, why, false));
    }
  }

  private void take(Frame line, Listener listener) {
    JsonNode value = null;
    try {
      value = line.parse();
    } catch (RpcException noise) {
      discard(line, line.salvageId());
    }
    if (value != null) {
      for (JsonNode each : value.isArray() ? value : List.of(value)) {
        take(each, line, listener);
      }
    }
  }

  private void take(JsonNode value, Frame line, Listener listener) {
    Message message;
    try {
      message = Message.of(value);
    } catch (RpcException noise) {
      // A server that logs the requests that it gets has not answered them.
      discard(line, value.has("jsonrpc") ? Message.idOf(value) : Json.object());
      return;
    }
    if (!message.isResponse()) {
      listener.received(this, message);
      return;
    }
    Pending request = pending.remove(message.id().asText());
    if (request == null) {
      offering.log().note("aegis: dropped a reply that nothing waits for");
    } else {
      feed.answered(request.id);
      request.asker.replied(message, line.size());
    }
  }

  private void discard(Frame line, JsonNode id) {
    offering.log().note(line.start());
    Pending request = pending.get(id.asText());
    if (request != null) {
      String what =
          line.isTooLong()
              ? "more than its output limit of " + server.limits().describe(Limit.OUTPUT)
              : "a malformed message";
      fail(request, offering + " answered with " + what, line.isTooLong());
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
      logged.join();
      return session.await();
    } catch (InterruptedException e) {
      session.kill();
      return awaitEnd();
    }
  }

  /** Gives the server end of file and a moment to save its work, then kills it and waits. */
  public void close() {
    threads.execute(
        () -> {
          try {
            session.stdin().close();
          } catch (IOException closed) {
            // It is to be killed in any case.
          }
        });
    awaitEnd();
  }
}
