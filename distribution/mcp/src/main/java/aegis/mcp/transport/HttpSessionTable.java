package aegis.mcp.transport;

import aegis.mcp.session.McpSession;
import aegis.mcp.session.McpSessions;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * The conversations over HTTP. A legacy client has its session; modern callers have one for each
 * token. An idle one loses its sandboxes but keeps its label, which waiting must not wash off.
 */
final class HttpSessionTable {
  private static final int MOST = 4096;
  private static final int MOST_AWAKE = 128;
  private static final Duration IDLE = Duration.ofMinutes(30);

  /** One conversation. Close it when a request is done with it. */
  final class Entry implements AutoCloseable {
    final String id = UUID.randomUUID().toString();
    final int caller;
    final ResponseQueue unasked = new ResponseQueue(dialogues.context(), true);
    final McpSession dialogue;

    /** Counts the streams for {@link #unasked}; only the latest is served. */
    final AtomicInteger streams = new AtomicInteger();

    private int users;
    private boolean awake;
    private Instant used = Instant.now();

    private Entry(int caller, boolean isShared) {
      this.caller = caller;
      String token = caller == 0 ? "" : "-token-" + caller;
      dialogue =
          isShared
              ? dialogues.openShared("http" + token)
              : dialogues.open("http" + token + "-session-" + ++count, unasked::send);
    }

    @Override
    public void close() {
      synchronized (HttpSessionTable.this) {
        users--;
        used = Instant.now();
      }
    }
  }

  private final McpSessions dialogues;
  private final Map<String, Entry> sessions = new HashMap<>();
  private final Map<Integer, Entry> shared = new HashMap<>();
  private long count;

  HttpSessionTable(McpSessions dialogues) {
    this.dialogues = dialogues;
  }

  synchronized Entry begin(int caller) {
    if (sessions.size() >= MOST) {
      Entry oldest =
          longestIdle(entry -> !entry.awake)
              .orElseThrow(
                  () ->
                      new HttpRejection(
                          503, "The gateway has " + MOST + " sessions. End one with DELETE"));
      sessions.remove(oldest.id);
      oldest.unasked.close();
      dialogues.context().threads().executeOrRun(oldest.dialogue::close);
    }
    Entry entry = new Entry(caller, false);
    sessions.put(entry.id, entry);
    return use(entry);
  }

  /** A session is only ever shown to the token that began it. */
  synchronized Entry find(String id, int caller) {
    Entry entry = sessions.get(id);
    if (entry == null || entry.caller != caller) {
      throw new HttpRejection(404, "There is no such session. Begin one with initialize");
    }
    return use(entry);
  }

  synchronized Entry shared(int caller) {
    return use(shared.computeIfAbsent(caller, any -> new Entry(caller, true)));
  }

  /** Clients often leave without a word, so their sandboxes must make way. */
  private Entry use(Entry entry) {
    if (!entry.awake
        && sessions.values().stream().filter(other -> other.awake).count() >= MOST_AWAKE) {
      longestIdle(other -> other.awake).ifPresent(this::rest);
    }
    entry.awake = true;
    entry.users++;
    return entry;
  }

  private Optional<Entry> longestIdle(Predicate<Entry> among) {
    return sessions.values().stream()
        .filter(entry -> entry.users == 0 && among.test(entry))
        .min(Comparator.comparing(entry -> entry.used));
  }

  private void rest(Entry entry) {
    entry.awake = false;
    dialogues.context().threads().executeOrRun(entry.dialogue::rest);
  }

  void end(Entry entry) {
    synchronized (this) {
      sessions.remove(entry.id);
    }
    entry.dialogue.close();
    entry.unasked.abandon();
  }

  synchronized void restIdle() {
    Instant before = Instant.now().minus(IDLE);
    Stream.concat(sessions.values().stream(), shared.values().stream())
        .filter(entry -> entry.awake && entry.users == 0 && entry.used.isBefore(before))
        .forEach(this::rest);
  }
}
