package aegis.mcp.dialogue;

import aegis.host.Aegis;
import aegis.mcp.catalog.Catalog;
import aegis.mcp.client.Client;
import aegis.mcp.relay.Services;
import aegis.mcp.relay.Upstreams;
import aegis.mcp.wire.Message;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** The conversations of one gateway, and the clock that they share. */
public final class Dialogues implements AutoCloseable {
  private static final Duration DEADLINES = Duration.ofMillis(100);
  private static final Duration FILES = Duration.ofMillis(300);

  private final Aegis host;
  private final Catalog catalog;
  private final Consumer<String> operator;
  private final ExecutorService threads = Executors.newCachedThreadPool(Dialogues::daemon);
  private final ScheduledExecutorService clock =
      Executors.newScheduledThreadPool(2, Dialogues::daemon);
  private final Set<Dialogue> open = ConcurrentHashMap.newKeySet();

  public Dialogues(Aegis host, Catalog catalog, Consumer<String> operator) {
    this.host = host;
    this.catalog = catalog;
    this.operator = operator;
    every(DEADLINES, () -> open.forEach(Dialogue::expire));
    every(FILES, catalog::refresh);
  }

  private static Thread daemon(Runnable work) {
    Thread thread = new Thread(work, "aegis-mcp");
    thread.setDaemon(true);
    return thread;
  }

  public ExecutorService threads() {
    return threads;
  }

  /** Repeats some brief work until the gateway closes, even if it once fails. */
  @SuppressWarnings("FutureReturnValueIgnored")
  public void every(Duration pause, Runnable work) {
    clock.scheduleWithFixedDelay(
        () -> {
          try {
            work.run();
          } catch (RuntimeException | OutOfMemoryError e) {
            operator.accept("failed unexpectedly, and goes on: " + e);
          }
        },
        pause.toMillis(),
        pause.toMillis(),
        TimeUnit.MILLISECONDS);
  }

  /**
   * Starts the conversation of one client.
   *
   * @param name for the audit log
   * @param channel takes what a legacy client is sent outside its requests
   */
  public Dialogue open(String name, Consumer<Message> channel) {
    return open(name, channel, false);
  }

  /** Starts a conversation for modern callers that cannot be told apart. */
  public Dialogue openShared(String name) {
    return open(name, unheard -> {}, true);
  }

  private Dialogue open(String name, Consumer<Message> channel, boolean isShared) {
    Services services =
        new Services(
            host, catalog, host.newConversation(name), new Client(channel), threads, operator);
    Dialogue dialogue = new Dialogue(services, isShared, open::remove);
    open.add(dialogue);
    return dialogue;
  }

  /** Ends every conversation. It waits for no client that has stopped reading. */
  @Override
  public void close() {
    clock.shutdown();
    Upstreams.awaitBriefly(
        CompletableFuture.allOf(
            open.stream()
                .map(dialogue -> CompletableFuture.runAsync(dialogue::close, threads))
                .toArray(CompletableFuture<?>[]::new)),
        Duration.ofSeconds(5));
  }
}
