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
 * One server as one conversation has it: in a sandbox of its own, started when first needed, and
 * started anew when needed after it has died.
 */
public final class Upstream implements ServerConnection.Listener {
  private static final Duration LONGEST_REST = Duration.ofSeconds(30);
  private static final Duration BETWEEN_LISTS = Duration.ofMillis(50);

  /** Requests keep their order unless the audit log holds one up for longer than this. */
  private static final Duration MAX_WAIT_IN_ORDER = Duration.ofSeconds(1);

  /** What the buffers of a running server usually take. */
  private static final int SERVER_OVERHEAD = 128 << 10;

  private static final int MAX_EARLY_MESSAGES = 256;

  private final CatalogEntry offering;
  private final SessionServices services;
  private final SerialExecutor lane;
  private final PinnedTools pinned;
  private final SerialExecutor admissions;
  private final KnownResourceUris addresses;
  private final Reservation serverMemory;
  private final Map<ListKind, Reservation> listMemory = new EnumMap<>(ListKind.class);
  private final Semaphore earlyMessages = new Semaphore(MAX_EARLY_MESSAGES);
  private final AtomicBoolean changeAnnounced = new AtomicBoolean();
  private volatile @Nullable ServerConnection link;
  private volatile @Nullable ConnectedServer connected;
  private volatile boolean stale = true;
  private volatile boolean closed;
  private volatile Instant since = Instant.now();

  // Only the lane touches these.
  private Duration rest = Duration.ZERO;
  private Instant notBefore = Instant.MIN;
  private Instant listed = Instant.MIN;

  Upstream(CatalogEntry offering, SessionServices services) {
    this.offering = offering;
    this.services = services;
    lane = new SerialExecutor(services.threads());
    admissions = new SerialExecutor(services.threads());
    addresses = new KnownResourceUris(services.memory());
    serverMemory = services.memory().open();
    Stream.of(ListKind.values())
        .forEach(listing -> listMemory.put(listing, services.memory().open()));
    pinned = new PinnedTools(offering, services);
  }

  public CatalogEntry offering() {
    return offering;
  }

  public PinnedTools pinned() {
    return pinned;
  }

  public KnownResourceUris addresses() {
    return addresses;
  }

  /** Returns the server, if it runs and has shaken hands. */
  public @Nullable ConnectedServer connected() {
    ConnectedServer now = connected;
    return now == null || now.link().hasEnded() ? null : now;
  }

  /** Tells whether the server runs and has listed its tools. */
  public boolean isUp() {
    return connected() != null && !stale;
  }

  /** Returns when the server last began to start, or came up. */
  Instant since() {
    return since;
  }

  /**
   * Works on a request once the server is ready, after the requests before it. It is never done on
   * this thread, since its admission may wait for the audit log.
   */
  public void whenReady(
      ClientRequest inquiry, Consumer<ConnectedServer> work, Consumer<RpcException> otherwise) {
    ConnectedServer now = connected();
    if (now != null && !stale && lane.isIdle()) {
      services.later(inquiry, admissions::addShort, () -> work.accept(now));
      return;
    }
    services.later(
        inquiry,
        lane::add,
        () -> {
          ConnectedServer ready;
          try {
            ready = ready(inquiry, false);
          } catch (RpcException e) {
            otherwise.accept(e);
            return;
          }
          services.later(inquiry, admissions::addShort, () -> work.accept(ready));
        });
  }

  /** Starts the server as needed, and has it list its tools afresh if that is asked for. */
  public CompletableFuture<ConnectedServer> prepare(ClientRequest inquiry, boolean relist) {
    ConnectedServer now = connected();
    if (now != null && !relist) {
      return CompletableFuture.completedFuture(now);
    }
    if (now == null && lane.isIdle()) {
      since = Instant.now();
    }
    Instant asked = Instant.now();
    CompletableFuture<ConnectedServer> prepared =
        CompletableFuture.supplyAsync(
            () -> ready(inquiry, relist && listed.isBefore(asked) && since.isBefore(asked)),
            lane::add);
    inquiry.memory().retainUntil(prepared);
    return prepared;
  }

  private ConnectedServer ready(ClientRequest inquiry, boolean relist) {
    ConnectedServer now = connected();
    if (now == null && Instant.now().isBefore(notBefore)) {
      throw unavailable();
    }
    try {
      if (now == null) {
        now = start(inquiry);
        relist(now);
        since = Instant.now();
        rest = Duration.ZERO;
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
    ServerConnection broken = link;
    boolean isReported = cause instanceof RpcException error && error.isReported();
    if (!closed && !isReported && (broken == null || !broken.hasEnded())) {
      services.notices().report(offering + " is not offered: " + cause.getMessage());
    }
    if (stop) {
      detach().ifPresent(ServerConnection::close);
    }
    notBefore = Instant.now().plus(rest);
    rest = Collections.min(List.of(rest.multipliedBy(2).plusMillis(500), LONGEST_REST));
    return unavailable();
  }

  private RpcException unavailable() {
    return RpcException.failed(offering + " is not available; the operator can see why").reported();
  }

  private ConnectedServer start(ClientRequest inquiry) {
    since = Instant.now();
    boolean probes = inquiry.isModern() && !offering.needsHandshakeFirst();
    String version = probes || !inquiry.isModern() ? inquiry.version() : Protocol.LAST_LEGACY;
    Capability capability =
        services
            .catalog()
            .capability(services.conversation(), offering)
            .filter(any -> !closed)
            .orElseThrow(this::unavailable);
    link = null;
    if (!serverMemory.tryResize(SERVER_OVERHEAD)) {
      throw RpcException.noMemory(services.memory());
    }
    ServerConnection opened =
        new ServerConnection(
            offering, services.conversation().serve(capability), services.context());
    link = opened;
    if (closed) {
      opened.server().close();
    }
    opened.start(this);
    // A modern client says anew in each request what it can do.
    JsonNode capabilities =
        inquiry.isModern() ? AllowedServerRequests.all() : inquiry.capabilities();
    try {
      ServerProfile dialect =
          Handshake.with(
              opened,
              version,
              AllowedServerRequests.announced(capabilities, offering.tool().allowed()));
      long kept = Json.weight(dialect.offered()) + 2L * dialect.instructions().length();
      if (!serverMemory.tryResize(SERVER_OVERHEAD + kept)) {
        throw RpcException.noMemory(services.memory());
      }
      ConnectedServer made =
          new ConnectedServer(offering, opened, dialect, addresses, listMemory, services);
      since = Instant.now();
      stale = true;
      connected = made;
      return made;
    } catch (RpcException e) {
      if (!probes || !opened.hasEnded() || closed) {
        throw e;
      }
      offering.diedOfProbe();
      return start(inquiry);
    }
  }

  private void relist(ConnectedServer server) {
    listed = Instant.now();
    try (Reservation memory = services.memory().open()) {
      pinned.see(
          ObservedTools.of(server.dialect().instructions(), server.list(ListKind.TOOLS, memory)));
    }
    stale = false;
  }

  @Override
  public void received(ServerConnection from, RpcMessage message) {
    ConnectedServer now = connected;
    if (message.isRequest() && message.method().equals("ping")) {
      from.send(RpcMessage.result(message.id(), Json.object()));
    } else if (!message.isRequest() && message.method().equals(ListKind.TOOLS.changed)) {
      toolsChanged();
    } else if (now != null && now.link().equals(from)) {
      now.receive(message);
    } else {
      receiveAfterHandshake(from, message);
    }
  }

  /** The handshake's last message may be out, while its thread has yet to say so. */
  private void receiveAfterHandshake(ServerConnection from, RpcMessage message) {
    Reservation memory = services.memory().open();
    if (!memory.tryGrow(Json.weight(message.tree()), Duration.ZERO)
        || !earlyMessages.tryAcquire()) {
      memory.close();
      services
          .notices()
          .reportSome(
              "dropped messages",
              "dropped what %s sent before its handshake, past %d messages or %s"
                  .formatted(offering, MAX_EARLY_MESSAGES, services.memory()));
      return;
    }
    try (memory) {
      CompletableFuture<Void> received =
          CompletableFuture.runAsync(
              () -> {
                earlyMessages.release();
                ConnectedServer later = connected();
                if (later != null && later.link().equals(from)) {
                  later.receive(message);
                }
              },
              lane::add);
      memory.retainUntil(received);
    }
  }

  /** Calls wait behind this, so none reaches a tool that has changed. */
  private void toolsChanged() {
    if (changeAnnounced.getAndSet(true)) {
      return;
    }
    lane.add(
        () -> {
          // A server might announce a change each time that it is asked for its list.
          LockSupport.parkNanos(BETWEEN_LISTS.toNanos());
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
    ConnectedServer was = connected;
    if (was != null && was.link().equals(from)) {
      was.ended();
    }
    // The host itself tells of a sandbox that failed or met a limit.
    if (from.equals(link) && !closed && outcome instanceof Outcome.Completed) {
      services
          .notices()
          .report(
              offering + " has stopped: " + services.host().report(outcome).detail(),
              offering.log().summary());
    }
  }

  /** Fails the requests that are overdue. It does not block. */
  void expire() {
    admissions.overtakeAfter(MAX_WAIT_IN_ORDER);
    ServerConnection now = link;
    if (now != null) {
      now.expire();
    }
    ConnectedServer up = connected();
    if (up != null) {
      up.expire();
    }
  }

  /**
   * Lets go of the server and of all that it said, and returns its link for the caller to stop. It
   * starts again when it is needed.
   */
  Optional<ServerConnection> detach() {
    ServerConnection old = link;
    link = null;
    stale = true;
    ConnectedServer was = connected;
    connected = null;
    if (was != null) {
      was.ended();
    }
    pinned.forget();
    addresses.clear();
    serverMemory.tryResize(0);
    listMemory.values().forEach(memory -> memory.tryResize(0));
    return Optional.ofNullable(old);
  }

  /** Does as {@link #detach}, for good. */
  Optional<ServerConnection> close() {
    closed = true;
    serverMemory.close();
    listMemory.values().forEach(Reservation::close);
    Optional<ServerConnection> old = detach();
    addresses.close();
    return old;
  }
}
