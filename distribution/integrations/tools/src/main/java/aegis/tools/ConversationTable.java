package aegis.tools;

import static java.util.Objects.requireNonNull;

import aegis.host.Conversation;
import aegis.mcp.EmbeddedGateway;
import aegis.mcp.InProcessClient;
import aegis.workspace.Workspace;
import com.fasterxml.jackson.databind.JsonNode;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The conversations, by the application's ids. An idle one gives up its servers, and keeps its
 * label until it is ended, since its model may still hold the data.
 */
final class ConversationTable {
  /** The id of the conversation that lists the tools. It is not among the application's. */
  static final Object LISTING = new Object();

  private static final int MAX_NAME_LENGTH = 100;

  private static final class Entry {
    final Conversation conversation;
    @Nullable InProcessClient client;
    int requests;
    long lastUsed;

    Entry(Conversation conversation) {
      this.conversation = conversation;
    }
  }

  private final EmbeddedGateway gateway;
  private final Duration idleTime;
  private final int maxActive;
  private final Map<Object, Entry> entries = new HashMap<>();
  private final Map<String, Object> idsByName = new HashMap<>();

  /** Those that may have servers running, the least recently used first. */
  private final Set<Entry> active = new LinkedHashSet<>();

  private long renamed;
  private boolean closed;

  ConversationTable(EmbeddedGateway gateway, Duration idleTime, int maxActive) {
    this.gateway = gateway;
    this.idleTime = idleTime;
    this.maxActive = maxActive;
  }

  private synchronized Entry entry(Object id) {
    if (closed) {
      throw new IllegalStateException("the tools have been closed");
    }
    Entry entry = entries.get(requireNonNull(id, "conversation"));
    if (entry == null) {
      String name = nameFor(id);
      entry = new Entry(gateway.host().newConversation(name));
      entries.put(id, entry);
      idsByName.put(name, id);
    }
    return entry;
  }

  /** Ids that differ may print alike, and the operator's commands go by the name. */
  private String nameFor(Object id) {
    String whole = id.equals(LISTING) ? "tool-list" : "chat-" + id;
    String stem = whole.substring(0, Math.min(whole.length(), MAX_NAME_LENGTH));
    String name = stem;
    while (idsByName.containsKey(name)) {
      name = stem + "#" + ++renamed;
    }
    return name;
  }

  Conversation conversation(Object id) {
    return entry(id).conversation;
  }

  synchronized Optional<Object> idOf(String name) {
    return Optional.ofNullable(idsByName.get(name));
  }

  synchronized int size() {
    return entries.size() - (entries.containsKey(LISTING) ? 1 : 0);
  }

  /** Makes a request with a conversation's client, which is kept until the request has ended. */
  @SuppressWarnings("FutureReturnValueIgnored") // The action cannot fail.
  CompletableFuture<JsonNode> request(
      Object id, Function<InProcessClient, CompletableFuture<JsonNode>> send) {
    Entry entry;
    InProcessClient client;
    synchronized (this) {
      entry = entry(id);
      client = entry.client == null ? gateway.connect(entry.conversation) : entry.client;
      entry.client = client;
      entry.requests++;
      active.add(entry);
    }
    CompletableFuture<JsonNode> result = send.apply(client);
    result.whenComplete((answer, failure) -> requestEnded(entry));
    return result;
  }

  private synchronized void requestEnded(Entry entry) {
    entry.requests--;
    entry.lastUsed = System.nanoTime();
    if (active.remove(entry)) {
      active.add(entry);
    }
  }

  Map<String, Workspace> workspaces(Object id) {
    InProcessClient client;
    synchronized (this) {
      Entry entry = entries.get(requireNonNull(id, "conversation"));
      client = entry == null ? null : entry.client;
    }
    return client == null ? Map.of() : client.workspaces();
  }

  /** Stops the servers of each conversation that is idle, or is one too many. It does not wait. */
  void suspendIdle() {
    takeIdle().forEach(gateway::execute);
  }

  private synchronized List<Runnable> takeIdle() {
    List<Runnable> stops = new ArrayList<>();
    for (Entry entry : List.copyOf(active)) {
      InProcessClient client = requireNonNull(entry.client);
      boolean isDue =
          active.size() > maxActive
              || Duration.ofNanos(System.nanoTime() - entry.lastUsed).compareTo(idleTime) >= 0;
      if (entry.requests == 0 && isDue) {
        active.remove(entry);
        // Closing the client would delete the files of its workspaces.
        if (client.workspaces().isEmpty()) {
          entry.client = null;
          stops.add(client::close);
        } else {
          stops.add(client::suspend);
        }
      }
    }
    return stops;
  }

  /** Ends a conversation, and waits for its tools to die. */
  void end(Object id) {
    Entry entry;
    synchronized (this) {
      entry = entries.remove(requireNonNull(id, "conversation"));
      if (entry == null) {
        return;
      }
      idsByName.remove(entry.conversation.name());
      active.remove(entry);
    }
    Optional.ofNullable(entry.client).ifPresent(InProcessClient::close);
    entry.conversation.close();
  }

  /** Begins no more conversations, and tells whether this was the first call. */
  synchronized boolean close() {
    boolean first = !closed;
    closed = true;
    return first;
  }
}
