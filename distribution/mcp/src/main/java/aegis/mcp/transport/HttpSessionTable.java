package aegis.mcp.transport;

import aegis.mcp.session.McpSession;
import aegis.mcp.session.McpSessions;
import aegis.mcp.users.Caller;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * The conversations over HTTP. A legacy client has one for each session, and modern callers have
 * one for each token. An idle conversation loses its sandboxes but keeps its label, so that a
 * client cannot clear the label by waiting.
 */
final class HttpSessionTable {
  private static final int MAX_SESSIONS = 4096;
  private static final int MAX_ACTIVE_SESSIONS = 128;
  private static final Duration IDLE_TIMEOUT = Duration.ofMinutes(30);

  /** One conversation. Each HTTP request that obtains it must close it. */
  final class Entry implements AutoCloseable {
    final String id = UUID.randomUUID().toString();
    final Caller caller;
    final ResponseQueue unsolicited = new ResponseQueue(mcpSessions.context(), true);
    final McpSession mcpSession;

    /** Counts the streams for {@link #unsolicited}; only the latest is served. */
    final AtomicInteger streams = new AtomicInteger();

    private int users;
    private boolean active;
    private Instant lastUsed = Instant.now();

    private Entry(Caller caller, boolean isShared) {
      this.caller = caller;
      // A user may have several tokens, and each has a shared conversation.
      String name =
          isShared && caller.user().isEmpty()
              ? caller.name()
              : caller.name() + "-session-" + ++count;
      mcpSession =
          isShared
              ? mcpSessions.openShared(caller, name)
              : mcpSessions.open(caller, name, unsolicited::send);
    }

    @Override
    public void close() {
      synchronized (HttpSessionTable.this) {
        users--;
        lastUsed = Instant.now();
      }
    }
  }

  private final McpSessions mcpSessions;
  private final Map<String, Entry> sessions = new HashMap<>();
  private final Map<Caller, Entry> shared = new HashMap<>();
  private long count;

  HttpSessionTable(McpSessions mcpSessions) {
    this.mcpSessions = mcpSessions;
  }

  synchronized Entry begin(Caller caller) {
    requireCurrent(caller);
    if (sessions.size() >= MAX_SESSIONS) {
      Entry oldest =
          longestIdle(entry -> !entry.active)
              .orElseThrow(
                  () ->
                      new HttpRejection(
                          503,
                          "The gateway has " + MAX_SESSIONS + " sessions. End one with DELETE"));
      sessions.remove(oldest.id);
      oldest.unsolicited.close();
      mcpSessions.context().threads().executeOrRun(oldest.mcpSession::close);
    }
    Entry entry = new Entry(caller, false);
    sessions.put(entry.id, entry);
    return use(entry);
  }

  /** Finds a session. Only the token that began a session can find it. */
  synchronized Entry find(String id, Caller caller) {
    Entry entry = sessions.get(id);
    if (entry == null || !entry.caller.equals(caller)) {
      throw new HttpRejection(404, "There is no such session. Begin one with initialize");
    }
    return use(entry);
  }

  synchronized Entry shared(Caller caller) {
    requireCurrent(caller);
    return use(shared.computeIfAbsent(caller, any -> new Entry(caller, true)));
  }

  /**
   * Clients often leave without ending their session, so the longest idle one is suspended when too
   * many are active.
   */
  private Entry use(Entry entry) {
    // Each user has an allowance of their own, so that one cannot stop the servers of another.
    if (!entry.active) {
      Predicate<Entry> rivals =
          other -> other.active && other.caller.user().equals(entry.caller.user());
      if (sessions.values().stream().filter(rivals).count() >= MAX_ACTIVE_SESSIONS) {
        longestIdle(rivals).ifPresent(this::suspend);
      }
    }
    entry.active = true;
    entry.users++;
    return entry;
  }

  private Optional<Entry> longestIdle(Predicate<Entry> among) {
    return sessions.values().stream()
        .filter(entry -> entry.users == 0 && among.test(entry))
        .min(Comparator.comparing(entry -> entry.lastUsed));
  }

  private void suspend(Entry entry) {
    entry.active = false;
    mcpSessions.context().threads().executeOrRun(entry.mcpSession::suspend);
  }

  void end(Entry entry) {
    synchronized (this) {
      sessions.remove(entry.id);
    }
    entry.mcpSession.close();
    entry.unsolicited.abandon();
  }

  private static void requireCurrent(Caller caller) {
    if (caller.isRemoved()) {
      throw HttpRejection.unauthorized();
    }
  }

  /**
   * Applies a caller's new list of tools, or ends the sessions of one who is removed. It does not
   * wait.
   */
  void callerChanged(Caller caller) {
    List<Entry> own;
    synchronized (this) {
      own =
          Stream.concat(sessions.values().stream(), shared.values().stream())
              .filter(entry -> entry.caller.equals(caller))
              .toList();
      if (caller.isRemoved()) {
        shared.remove(caller);
      }
    }
    own.forEach(entry -> entry.mcpSession.callerChanged());
    if (caller.isRemoved()) {
      own.forEach(entry -> mcpSessions.context().threads().executeOrRun(() -> end(entry)));
    }
  }

  synchronized void suspendIdle() {
    Instant before = Instant.now().minus(IDLE_TIMEOUT);
    Stream.concat(sessions.values().stream(), shared.values().stream())
        .filter(entry -> entry.active && entry.users == 0 && entry.lastUsed.isBefore(before))
        .forEach(this::suspend);
  }
}
