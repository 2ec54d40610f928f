package aegis.mcp.relay;

import aegis.api.Capability;
import aegis.api.Outcome;
import aegis.host.config.ConfigException;
import aegis.mcp.catalog.CatalogEntry;
import aegis.mcp.client.ClientRequest;
import aegis.mcp.connection.AllowedServerRequests;
import aegis.mcp.connection.Handshake;
import aegis.mcp.connection.ServerConnection;
import aegis.mcp.connection.ServerProfile;
import aegis.mcp.memory.Reservation;
import aegis.mcp.pins.ObservedTools;
import aegis.mcp.wire.Json;
import aegis.mcp.wire.ListKind;
import aegis.mcp.wire.Protocol;
import aegis.mcp.wire.RpcException;
import aegis.mcp.wire.RpcMessage;
import com.fasterxml.jackson.databind.JsonNode;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One conversation's instance of a server, in its own sandbox. It starts when it is first needed,
 * and restarts when it is needed after it has died.
 */
public final class Upstream implements ServerConnection.Listener {
  private static final Duration MAX_BACKOFF = Duration.ofSeconds(30);
  private static final Duration RELIST_DELAY = Duration.ofMillis(50);

  /** Requests keep their order unless the audit log holds one up for longer than this. */
  private static final Duration MAX_WAIT_IN_ORDER = Duration.ofSeconds(1);

  /** The usual size of a running server's buffers. */
  private static final int SERVER_OVERHEAD = 128 << 10;

  private static final int MAX_EARLY_MESSAGES = 256;

  private final CatalogEntry entry;
  private final SessionServices services;
  private final SerialExecutor lifecycle;
  private final PinnedTools pinned;
  private final SerialExecutor admissions;
  private final KnownResourceUris resourceUris;
  private final Reservation serverMemory;
  private final Map<ListKind, Reservation> listMemory = new EnumMap<>(ListKind.class);
  private final Semaphore earlyMessages = new Semaphore(MAX_EARLY_MESSAGES);
  private final AtomicBoolean changeAnnounced = new AtomicBoolean();
  private volatile @Nullable ServerConnection connection;
  private volatile @Nullable ConnectedServer connected;
  private volatile boolean stale = true;
  private volatile boolean closed;
  private volatile Instant since = Instant.now();

  // Only tasks of the lifecycle executor use these fields.
  private Duration backoff = Duration.ZERO;
  private Instant notBefore = Instant.MIN;
  private Instant listedAt = Instant.MIN;

  Upstream(CatalogEntry entry, SessionServices services) {
    this.entry = entry;
    this.services = services;
    lifecycle = new SerialExecutor(services.threads());
    admissions = new SerialExecutor(services.threads());
    resourceUris = new KnownResourceUris(services.memory());
    serverMemory = services.memory().open();
    Stream.of(ListKind.values()).forEach(kind -> listMemory.put(kind, services.memory().open()));
    pinned = new PinnedTools(entry, services);
  }

  public CatalogEntry entry() {
    return entry;
  }

  public PinnedTools pinned() {
    return pinned;
  }

  public KnownResourceUris resourceUris() {
    return resourceUris;
  }

  /** Returns the server, if it is running and has completed its handshake. */
  public @Nullable ConnectedServer connected() {
    ConnectedServer now = connected;
    return now == null || now.connection().hasEnded() ? null : now;
  }

  /** Tells whether the server runs and has listed its tools. */
  public boolean isUp() {
    return connected() != null && !stale;
  }

  /** Returns the time when the server last began to start, or became ready. */
  Instant since() {
    return since;
  }

  /**
   * Runs a request's work once the server is ready, after that of earlier requests. This method
   * never runs the work itself, since admission may wait for the audit log.
   */
  public void whenReady(
      ClientRequest clientRequest,
      Consumer<ConnectedServer> work,
      Consumer<RpcException> onFailure) {
    ConnectedServer now = connected();
    if (now != null && !stale && lifecycle.isIdle()) {
      services.runAsync(clientRequest, admissions::addShort, () -> work.accept(now));
      return;
    }
    services.runAsync(
        clientRequest,
        lifecycle::add,
        () -> {
          ConnectedServer ready;
          try {
            ready = ready(clientRequest, false);
          } catch (RpcException e) {
            onFailure.accept(e);
            return;
          }
          services.runAsync(clientRequest, admissions::addShort, () -> work.accept(ready));
        });
  }

  /** Starts the server if it is not running, and lists its tools again if {@code relist} is set. */
  public CompletableFuture<ConnectedServer> prepare(ClientRequest clientRequest, boolean relist) {
    ConnectedServer now = connected();
    if (now != null && !relist) {
      return CompletableFuture.completedFuture(now);
    }
    if (now == null && lifecycle.isIdle()) {
      since = Instant.now();
    }
    Instant asked = Instant.now();
    CompletableFuture<ConnectedServer> prepared =
        CompletableFuture.supplyAsync(
            () -> ready(clientRequest, relist && listedAt.isBefore(asked) && since.isBefore(asked)),
            lifecycle::add);
    clientRequest.memory().retainUntil(prepared);
    return prepared;
  }

  private ConnectedServer ready(ClientRequest clientRequest, boolean relist) {
    ConnectedServer now = connected();
    if (now == null && Instant.now().isBefore(notBefore)) {
      throw unavailable();
    }
    try {
      if (now == null) {
        now = start(clientRequest);
        relist(now);
        since = Instant.now();
        backoff = Duration.ZERO;
        now.restore();
      } else if (relist || stale) {
        relist(now);
      }
      return now;
    } catch (RpcException | ConfigException e) {
      throw failed(e, now == null);
    }
  }

  private RpcException failed(RuntimeException cause, boolean stop) {
    pinned.forget();
    stale = true;
    ServerConnection broken = connection;
    boolean isReported = cause instanceof RpcException error && error.isReported();
    if (!closed && !isReported && (broken == null || !broken.hasEnded())) {
      services.notices().report(entry + " is not offered: " + cause.getMessage());
    }
    if (stop) {
      detach().ifPresent(ServerConnection::close);
    }
    notBefore = Instant.now().plus(backoff);
    backoff = Collections.min(List.of(backoff.multipliedBy(2).plusMillis(500), MAX_BACKOFF));
    return unavailable();
  }

  private RpcException unavailable() {
    return RpcException.failed(entry + " is not available; the operator can see why").reported();
  }

  private ConnectedServer start(ClientRequest clientRequest) {
    since = Instant.now();
    boolean probes = clientRequest.isModern() && !entry.needsHandshakeFirst();
    String version =
        probes || !clientRequest.isModern() ? clientRequest.version() : Protocol.LATEST_LEGACY;
    Capability capability =
        services.capability(entry).filter(any -> !closed).orElseThrow(this::unavailable);
    connection = null;
    if (!serverMemory.tryResize(SERVER_OVERHEAD)) {
      throw RpcException.noMemory(services.memory());
    }
    ServerConnection opened =
        new ServerConnection(entry, services.conversation().serve(capability), services.context());
    connection = opened;
    if (closed) {
      opened.server().close();
    }
    opened.start(this);
    // A modern client declares its capabilities in each request.
    JsonNode capabilities =
        clientRequest.isModern() ? AllowedServerRequests.all() : clientRequest.capabilities();
    try {
      ServerProfile profile =
          Handshake.with(
              opened,
              version,
              AllowedServerRequests.announced(capabilities, entry.tool().allowed()));
      entry.noteCapabilities(profile.offered());
      long kept = Json.estimateMemory(profile.offered()) + 2L * profile.instructions().length();
      if (!serverMemory.tryResize(SERVER_OVERHEAD + kept)) {
        throw RpcException.noMemory(services.memory());
      }
      ConnectedServer server =
          new ConnectedServer(entry, opened, profile, resourceUris, listMemory, services);
      since = Instant.now();
      stale = true;
      connected = server;
      return server;
    } catch (RpcException e) {
      if (!probes || !opened.hasEnded() || closed) {
        throw e;
      }
      entry.markDiedOnProbe();
      return start(clientRequest);
    }
  }

  private void relist(ConnectedServer server) {
    listedAt = Instant.now();
    try (Reservation memory = services.memory().open()) {
      pinned.observe(
          ObservedTools.of(server.profile().instructions(), server.list(ListKind.TOOLS, memory)));
    }
    stale = false;
    if (pinned.differsFromListed()) {
      services.client().changed(ListKind.TOOLS);
    }
  }

  @Override
  public void received(ServerConnection from, RpcMessage message) {
    ConnectedServer now = connected;
    if (message.isRequest() && message.method().equals("ping")) {
      from.send(RpcMessage.result(message.id(), Json.object()));
    } else if (!message.isRequest() && message.method().equals(ListKind.TOOLS.changed)) {
      toolsChanged();
    } else if (now != null && now.connection().equals(from)) {
      now.receive(message);
    } else {
      receiveAfterHandshake(from, message);
    }
  }

  /**
   * Queues a message that arrived before the starting thread had recorded the end of the handshake.
   */
  private void receiveAfterHandshake(ServerConnection from, RpcMessage message) {
    Reservation memory = services.memory().open();
    if (!memory.tryGrow(Json.estimateMemory(message.tree()), Duration.ZERO)
        || !earlyMessages.tryAcquire()) {
      memory.close();
      services
          .notices()
          .reportThrottled(
              "dropped messages",
              "dropped what %s sent before its handshake, past %d messages or %s"
                  .formatted(entry, MAX_EARLY_MESSAGES, services.memory()));
      return;
    }
    try (memory) {
      CompletableFuture<Void> received =
          CompletableFuture.runAsync(
              () -> {
                earlyMessages.release();
                ConnectedServer current = connected();
                if (current != null && current.connection().equals(from)) {
                  current.receive(message);
                }
              },
              lifecycle::add);
      memory.retainUntil(received);
    }
  }

  /**
   * Lists the tools again. Calls wait for the new list, so none reaches a tool that has changed.
   */
  private void toolsChanged() {
    if (changeAnnounced.getAndSet(true)) {
      return;
    }
    lifecycle.add(
        () -> {
          // The delay limits the rate if a server announces a change each time it is listed.
          LockSupport.parkNanos(RELIST_DELAY.toNanos());
          changeAnnounced.set(false);
          ConnectedServer now = connected();
          if (now != null) {
            try {
              relist(now);
            } catch (RpcException | ConfigException e) {
              failed(e, false);
            }
            services.client().changed(ListKind.TOOLS);
          }
        });
  }

  @Override
  public void ended(ServerConnection from, Outcome outcome) {
    ConnectedServer previous = connected;
    if (previous != null && previous.connection().equals(from)) {
      previous.ended();
    }
    // The host itself reports a sandbox that failed or reached a limit.
    if (from.equals(connection) && !closed && outcome instanceof Outcome.Completed) {
      services
          .notices()
          .report(
              entry + " has stopped: " + services.host().report(outcome).detail(),
              entry.log().summary());
    }
  }

  /** Fails the requests that are overdue. It does not block. */
  void expire() {
    admissions.overtakeAfter(MAX_WAIT_IN_ORDER);
    ServerConnection now = connection;
    if (now != null) {
      now.expire();
    }
    ConnectedServer up = connected();
    if (up != null) {
      up.expire();
    }
  }

  /**
   * Drops all state about the server, and returns its connection for the caller to stop. The server
   * restarts when it is next needed.
   */
  Optional<ServerConnection> detach() {
    ServerConnection old = connection;
    connection = null;
    stale = true;
    ConnectedServer previous = connected;
    connected = null;
    if (previous != null) {
      previous.ended();
    }
    pinned.forget();
    resourceUris.clear();
    serverMemory.tryResize(0);
    listMemory.values().forEach(memory -> memory.tryResize(0));
    return Optional.ofNullable(old);
  }

  /** As {@link #detach}, but the server never restarts. */
  Optional<ServerConnection> close() {
    closed = true;
    serverMemory.close();
    listMemory.values().forEach(Reservation::close);
    Optional<ServerConnection> old = detach();
    resourceUris.close();
    return old;
  }
}
