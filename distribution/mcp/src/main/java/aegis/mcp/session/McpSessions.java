package aegis.mcp.session;

import aegis.host.Aegis;
import aegis.mcp.catalog.Catalog;
import aegis.mcp.client.ClientState;
import aegis.mcp.command.CommandRunner;
import aegis.mcp.relay.SessionServices;
import aegis.mcp.runtime.GatewayContext;
import aegis.mcp.runtime.GatewayThreads;
import aegis.mcp.wire.RpcMessage;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** The conversations of one gateway, and the clock that they share. */
public final class McpSessions implements AutoCloseable {
  private static final Duration DEADLINES = Duration.ofMillis(100);
  private static final Duration FILES = Duration.ofMillis(300);

  private final Aegis host;
  private final Catalog catalog;
  private final GatewayContext context;
  private final CommandRunner commands;
  private final List<ScheduledExecutorService> clocks = new CopyOnWriteArrayList<>();
  private final Set<McpSession> open = ConcurrentHashMap.newKeySet();

  public McpSessions(Aegis host, Catalog catalog, GatewayContext context) {
    this.host = host;
    this.catalog = catalog;
    this.context = context;
    commands = new CommandRunner(context.memory(), context.notices());
    every(DEADLINES, () -> open.forEach(McpSession::expire));
    every(FILES, catalog::refreshConfig);
    every(FILES, catalog::refreshPins);
  }

  public GatewayContext context() {
    return context;
  }

  private void guarded(Runnable work) {
    try {
      work.run();
    } catch (RuntimeException | OutOfMemoryError e) {
      context.notices().report("failed unexpectedly, and goes on: " + e);
    }
  }

  /** Repeats some work on a thread of its own until the gateway closes, even if it once fails. */
  @SuppressWarnings("FutureReturnValueIgnored")
  public void every(Duration pause, Runnable work) {
    ScheduledExecutorService clock =
        Executors.newSingleThreadScheduledExecutor(GatewayThreads::daemon);
    clocks.add(clock);
    clock.scheduleWithFixedDelay(
        () -> guarded(work), pause.toMillis(), pause.toMillis(), TimeUnit.MILLISECONDS);
  }

  /**
   * Starts the conversation of one client.
   *
   * @param name for the audit log
   * @param channel takes what a legacy client is sent outside its requests
   */
  public McpSession open(String name, Consumer<RpcMessage> channel) {
    return open(name, channel, false);
  }

  /** Starts a conversation for modern callers that cannot be told apart. */
  public McpSession openShared(String name) {
    return open(name, unheard -> {}, true);
  }

  private McpSession open(String name, Consumer<RpcMessage> channel, boolean isShared) {
    SessionServices services =
        new SessionServices(
            host, catalog, host.newConversation(name), new ClientState(channel), context);
    McpSession dialogue = new McpSession(services, commands, isShared, open::remove);
    open.add(dialogue);
    return dialogue;
  }

  /** Ends every conversation. It waits for no client that has stopped reading. */
  @Override
  public void close() {
    clocks.forEach(ScheduledExecutorService::shutdown);
    GatewayThreads.awaitBriefly(
        CompletableFuture.allOf(
            open.stream()
                .map(
                    dialogue ->
                        CompletableFuture.runAsync(
                            dialogue::close, context.threads()::executeOrRun))
                .toArray(CompletableFuture<?>[]::new)),
        Duration.ofSeconds(5));
  }
}
