package aegis.mcp.relay;

import aegis.api.Capability;
import aegis.api.Outcome;
import aegis.host.config.ConfigException;
import aegis.mcp.catalog.Offering;
import aegis.mcp.client.Inquiry;
import aegis.mcp.link.Asks;
import aegis.mcp.link.Dialect;
import aegis.mcp.link.Handshake;
import aegis.mcp.link.Link;
import aegis.mcp.pins.Sighting;
import aegis.mcp.wire.Json;
import aegis.mcp.wire.Listing;
import aegis.mcp.wire.Message;
import aegis.mcp.wire.Protocol;
import aegis.mcp.wire.RpcException;
import com.fasterxml.jackson.databind.JsonNode;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One server as one conversation has it: in a sandbox of its own, started when first needed, and
 * started anew when needed after it has died.
 */
public final class Upstream implements Link.Listener {
  private static final Duration LONGEST_REST = Duration.ofSeconds(30);
  private static final Duration BETWEEN_LISTS = Duration.ofMillis(50);

  private final Offering offering;
  private final Services services;
  private final Lane lane;
  private final Pinned pinned;
  private final Addresses addresses = new Addresses();
  private final AtomicBoolean changeAnnounced = new AtomicBoolean();
  private volatile @Nullable Link link;
  private volatile @Nullable Connected connected;
  private volatile boolean stale = true;
  private volatile boolean closed;
  private volatile Instant since = Instant.now();

  // Only the lane touches these.
  private Duration rest = Duration.ZERO;
  private Instant notBefore = Instant.MIN;
  private Instant listed = Instant.MIN;

  Upstream(Offering offering, Services services) {
    this.offering = offering;
    this.services = services;
    lane = new Lane(services.threads());
    pinned = new Pinned(offering, services);
  }

  public Offering offering() {
    return offering;
  }

  public Pinned pinned() {
    return pinned;
  }

  public Addresses addresses() {
    return addresses;
  }

  /** Returns the server, if it runs and has shaken hands. */
  public @Nullable Connected connected() {
    Connected now = connected;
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
   * Works on a request once the server is ready, after the requests before it. Usually that is now,
   * on this thread. The work must not block.
   */
  public void whenReady(
      Inquiry inquiry, Consumer<Connected> work, Consumer<RpcException> otherwise) {
    Connected now = connected();
    if (now != null && !stale && lane.isIdle()) {
      work.accept(now);
      return;
    }
    lane.add(
        () ->
            inquiry.attempt(
                () -> {
                  Connected ready;
                  try {
                    ready = ready(inquiry, false);
                  } catch (RpcException e) {
                    otherwise.accept(e);
                    return;
                  }
                  work.accept(ready);
                },
                services.operator()));
  }

  /** Starts the server as needed, and has it list its tools afresh if that is asked for. */
  public CompletableFuture<Connected> prepare(Inquiry inquiry, boolean relist) {
    Connected now = connected();
    if (now != null && !relist) {
      return CompletableFuture.completedFuture(now);
    }
    if (now == null && lane.isIdle()) {
      since = Instant.now();
    }
    Instant asked = Instant.now();
    return CompletableFuture.supplyAsync(
        () -> ready(inquiry, relist && listed.isBefore(asked) && since.isBefore(asked)), lane::add);
  }

  private Connected ready(Inquiry inquiry, boolean relist) {
    Connected now = connected();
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
    Link broken = link;
    if (!closed && broken != null && !broken.hasEnded()) {
      services.operator().accept(offering + " is not offered: " + cause.getMessage());
    }
    if (stop) {
      stop();
    }
    notBefore = Instant.now().plus(rest);
    rest = Collections.min(List.of(rest.multipliedBy(2).plusMillis(500), LONGEST_REST));
    return unavailable();
  }

  private RpcException unavailable() {
    return RpcException.failed(offering + " is not available; the operator can see why");
  }

  private Connected start(Inquiry inquiry) {
    since = Instant.now();
    boolean probes = inquiry.isModern() && !offering.needsHandshakeFirst();
    String version = probes || !inquiry.isModern() ? inquiry.version() : Protocol.LAST_LEGACY;
    Capability capability =
        services
            .catalog()
            .capability(services.conversation(), offering)
            .filter(any -> !closed)
            .orElseThrow(this::unavailable);
    Link opened = new Link(offering, services.conversation().serve(capability), services.threads());
    link = opened;
    if (closed) {
      opened.server().close();
    }
    opened.start(this);
    // A modern client says anew in each request what it can do.
    JsonNode capabilities = inquiry.isModern() ? Asks.all() : inquiry.capabilities();
    try {
      Dialect dialect =
          Handshake.with(opened, version, Asks.announced(capabilities, offering.tool().allowed()));
      Connected made = new Connected(offering, opened, dialect, addresses, services);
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

  private void relist(Connected server) {
    listed = Instant.now();
    pinned.see(Sighting.of(server.dialect().instructions(), server.list(Listing.TOOLS)));
    stale = false;
  }

  @Override
  public void received(Link from, Message message) {
    Connected now = connected;
    if (message.isRequest() && message.method().equals("ping")) {
      from.send(Message.result(message.id(), Json.object()));
    } else if (!message.isRequest() && message.method().equals(Listing.TOOLS.changed)) {
      toolsChanged();
    } else if (now != null && now.link().equals(from)) {
      now.receive(message);
    } else {
      // The handshake's last message is out, but its thread has yet to say so.
      lane.add(
          () -> {
            Connected later = connected();
            if (later != null && later.link().equals(from)) {
              later.receive(message);
            }
          });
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
          Connected now = connected();
          if (now != null) {
            try {
              relist(now);
            } catch (RpcException | ConfigException e) {
              failed(e, false);
            }
            services.client().changed(Listing.TOOLS);
          }
        });
  }

  @Override
  public void ended(Link from, Outcome outcome) {
    Connected was = connected;
    if (was != null && was.link().equals(from)) {
      was.ended();
    }
    if (from.equals(link) && !closed && !(outcome instanceof Outcome.Severed)) {
      services
          .operator()
          .accept(
              "%s has stopped: %s%s"
                  .formatted(
                      offering,
                      services.host().report(outcome).detail(),
                      offering.log().summary()));
    }
  }

  /** Fails the requests that are overdue. It does not block. */
  void expire() {
    Link now = link;
    if (now != null) {
      now.expire();
    }
    Connected up = connected();
    if (up != null) {
      up.expire();
    }
  }

  /** Stops the server, and waits for that. It starts again when it is needed. */
  void stop() {
    Link old = link;
    link = null;
    if (old != null) {
      old.close();
    }
  }

  void close() {
    closed = true;
    stop();
  }
}
