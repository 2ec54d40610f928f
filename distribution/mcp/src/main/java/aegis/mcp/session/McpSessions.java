package aegis.mcp.session;

import aegis.host.Aegis;
import aegis.host.config.ConfigException;
import aegis.mcp.approval.Approvals;
import aegis.mcp.catalog.Catalog;
import aegis.mcp.client.ClientRequest;
import aegis.mcp.client.ClientState;
import aegis.mcp.command.CommandRunner;
import aegis.mcp.relay.SessionServices;
import aegis.mcp.runtime.GatewayContext;
import aegis.mcp.runtime.GatewayThreads;
import aegis.mcp.users.Caller;
import aegis.mcp.wire.RpcMessage;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;

/** The conversations of one gateway, and the timers that they share. */
public final class McpSessions implements AutoCloseable {
  private static final Duration DEADLINE_CHECK_INTERVAL = Duration.ofMillis(100);
  private static final Duration CONFIG_CHECK_INTERVAL = Duration.ofMillis(100);
  private static final Duration PIN_CHECK_INTERVAL = Duration.ofMillis(300);

  private final Aegis host;
  private final Catalog catalog;
  private final GatewayContext context;
  private final CommandRunner commands;
  private final Approvals approvals = new Approvals();
  private final List<ScheduledExecutorService> timers = new CopyOnWriteArrayList<>();
  private final Set<McpSession> open = ConcurrentHashMap.newKeySet();
  private volatile boolean stopping;
  private volatile Consumer<ClientRequest> onCallEnded = call -> {};

  public McpSessions(Aegis host, Catalog catalog, GatewayContext context) {
    this.host = host;
    this.catalog = catalog;
    this.context = context;
    commands = new CommandRunner(context.memory(), context.notices());
    every(DEADLINE_CHECK_INTERVAL, () -> open.forEach(McpSession::expire));
    every(CONFIG_CHECK_INTERVAL, catalog::refreshConfig);
    every(PIN_CHECK_INTERVAL, catalog::refreshPins);
    every(Approvals.INTERVAL, approvals::tick);
  }

  public GatewayContext context() {
    return context;
  }

  public Approvals approvals() {
    return approvals;
  }

  public Catalog catalog() {
    return catalog;
  }

  /** Sets the action that gets each tool call after its end. */
  public void onCallEnded(Consumer<ClientRequest> action) {
    onCallEnded = action;
  }

  void callEnded(ClientRequest call) {
    onCallEnded.accept(call);
  }

  CommandRunner commands() {
    return commands;
  }

  public List<McpSession> all() {
    return List.copyOf(open);
  }

  void closed(McpSession session) {
    open.remove(session);
  }

  public boolean isStopping() {
    return stopping;
  }

  /**
   * Refuses new requests and those that wait for approval, and waits at most this long for the
   * rest.
   */
  public void drain(Duration timeout) {
    stopping = true;
    Instant end = Instant.now().plus(timeout);
    while (open.stream().anyMatch(McpSession::isBusy) && Instant.now().isBefore(end)) {
      approvals.denyAll("the gateway is stopping");
      LockSupport.parkNanos(Duration.ofMillis(20).toNanos());
    }
  }

  private void guarded(Runnable work) {
    try {
      work.run();
    } catch (RuntimeException | OutOfMemoryError e) {
      context.notices().report("failed unexpectedly, and goes on: " + e);
    }
  }

  /**
   * Repeats a task on its own thread until the gateway closes. A failure does not stop the repeats.
   */
  @SuppressWarnings("FutureReturnValueIgnored")
  public void every(Duration interval, Runnable work) {
    ScheduledExecutorService timer =
        Executors.newSingleThreadScheduledExecutor(GatewayThreads::daemon);
    timers.add(timer);
    timer.scheduleWithFixedDelay(
        () -> guarded(work), interval.toMillis(), interval.toMillis(), TimeUnit.MILLISECONDS);
  }

  /**
   * Starts the conversation of one client.
   *
   * @param name for the audit log
   * @param channel carries messages to a legacy client that belong to none of its requests
   */
  public McpSession open(Caller caller, String name, Consumer<RpcMessage> channel) {
    return open(caller, name, channel, false);
  }

  /** Starts a conversation for modern clients that have one token, and so cannot be told apart. */
  public McpSession openShared(Caller caller, String name) {
    return open(caller, name, dropped -> {}, true);
  }

  private boolean storeLabel(Caller caller) {
    try {
      caller.saveLabel();
      return true;
    } catch (ConfigException e) {
      context.notices().report(String.valueOf(e.getMessage()));
      return false;
    }
  }

  private McpSession open(
      Caller caller, String name, Consumer<RpcMessage> channel, boolean isShared) {
    SessionServices services =
        new SessionServices(
            host,
            catalog,
            caller,
            caller.newConversation(host, name),
            new ClientState(channel, () -> storeLabel(caller)),
            context);
    McpSession mcpSession = new McpSession(services, this, isShared);
    open.add(mcpSession);
    return mcpSession;
  }

  /** Ends every conversation. It waits for no client that has stopped reading. */
  @Override
  public void close() {
    timers.forEach(ScheduledExecutorService::shutdown);
    GatewayThreads.awaitBriefly(
        CompletableFuture.allOf(
            open.stream()
                .map(
                    mcpSession ->
                        CompletableFuture.runAsync(
                            mcpSession::close, context.threads()::executeOrRun))
                .toArray(CompletableFuture<?>[]::new)),
        Duration.ofSeconds(5));
  }
}
