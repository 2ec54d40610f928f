package aegis.host.network;

import aegis.host.audit.AuditEntry;
import aegis.host.environment.SystemAccess;
import aegis.host.text.HostNames;
import aegis.spi.Connection;
import aegis.spi.Endpoint;
import aegis.spi.Network;
import java.io.IOException;
import java.net.ConnectException;
import java.net.UnknownHostException;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The network of one sandbox. All that it is asked comes from the tool, and is hostile. */
public final class SandboxNetwork implements Network {
  static final int MAX_CONNECTIONS = 128;

  /** A connection that counts against the bound. */
  private static final class Open {
    final Endpoint target;
    final long began = System.nanoTime();
    volatile long record;
    volatile @Nullable Connection shielded;

    Open(Endpoint target) {
      this.target = target;
    }
  }

  private final NetworkPolicy policy;
  private final SystemAccess outside;
  private final NetworkAudit trail;
  private volatile @Nullable SecretInjector injector;
  private final Map<CountedConnection, Open> open = new HashMap<>();
  private boolean closed;

  public SandboxNetwork(NetworkPolicy policy, SystemAccess outside, NetworkAudit trail) {
    this.policy = policy;
    this.outside = outside;
    this.trail = trail;
  }

  /** Has connections to the secrets' hosts intercepted. Call this before the tool starts. */
  public void useSecrets(SecretInjector secrets) {
    injector = secrets;
  }

  @Override
  public boolean resolves(String text) {
    Optional<String> name = canonical(text);
    if (name.isPresent() && !policy.knows(name.get())) {
      trail.refused(
          name.get(),
          "the tool has no grant for that name",
          policy.howToGrant(name.get() + ":443") + ", with the port that it needs");
      return false;
    }
    return name.isPresent();
  }

  private Optional<String> canonical(String text) {
    Optional<String> host = HostNames.canonical(text);
    if (host.isEmpty()) {
      trail.refused("a malformed name", "it is no host", "");
    }
    return host;
  }

  @Override
  public Connection connect(String host, int port) throws IOException {
    Optional<String> name = canonical(host);
    if (name.isEmpty() || port < 1 || port > 0xFFFF) {
      throw new ConnectException("that is no host and port");
    }
    Endpoint target = Endpoint.of(name.get(), port);
    CountedConnection wire = new CountedConnection(this::leave);
    try {
      return connect(target, wire);
    } catch (ConnectionRefusal e) {
      wire.close();
      trail.refused(target.toString(), String.valueOf(e.getMessage()), e.fix());
      throw e;
    } catch (IOException | RuntimeException e) {
      wire.close();
      if (!isClosed()) {
        boolean unknown = e instanceof UnknownHostException;
        trail.failed(target, (unknown ? "no address was found for " : "") + e.getMessage());
      }
      throw e;
    }
  }

  private Connection connect(Endpoint target, CountedConnection wire) throws IOException {
    if (!policy.allows(target)) {
      throw new ConnectionRefusal(
          "the tool has no grant for it", policy.howToGrant(target.toString()));
    }
    Open state = enter(wire, target);
    // Before the look-up, since that already tells the world something.
    long record = trail.journal().append(trail.entry("connect", target), () -> !isClosed());
    recorded(wire, state, record);
    new Dialer(policy, outside).dial(target, wire);
    SecretInjector secrets = injector;
    Connection connection = secrets == null ? wire : secrets.intercept(wire, target, trail);
    state.shielded = connection;
    if (isClosed()) {
      connection.close();
    }
    return connection;
  }

  private synchronized Open enter(CountedConnection wire, Endpoint target) throws IOException {
    if (closed) {
      throw new ConnectException("the call has ended");
    }
    if (open.size() >= MAX_CONNECTIONS) {
      throw new ConnectionRefusal(
          "the tool already has " + MAX_CONNECTIONS + " connections open", "Make it open fewer");
    }
    Open state = new Open(target);
    open.put(wire, state);
    return state;
  }

  private synchronized void recorded(CountedConnection wire, Open state, long record) {
    state.record = record;
    if (!open.containsKey(wire)) {
      recordEnd(wire, state);
    }
  }

  private synchronized boolean isClosed() {
    return closed;
  }

  /** Under the lock, so that every connection's record comes before that of its call. */
  private synchronized void leave(CountedConnection wire) {
    Open state = open.remove(wire);
    if (state != null && state.record > 0) {
      recordEnd(wire, state);
    }
  }

  private void recordEnd(CountedConnection wire, Open state) {
    AuditEntry entry =
        trail
            .entry("disconnect", state.target)
            .put("connect", state.record)
            .put("outcome", state.shielded == null ? "failed" : "completed")
            .put("sent", wire.sent())
            .put("received", wire.received());
    trail.journal().noteLater(entry.millis(System.nanoTime() - state.began));
  }

  /** Closes every connection, and refuses new ones. */
  public void close() {
    Map<CountedConnection, Open> all;
    synchronized (this) {
      closed = true;
      all = Map.copyOf(open);
    }
    all.forEach(
        (wire, state) -> {
          wire.close();
          Connection shielded = state.shielded;
          if (shielded != null) {
            shielded.close();
          }
        });
  }
}
