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

/**
 * The network of one sandbox. Every name and port that it gets comes from the tool, and is
 * untrusted.
 */
public final class SandboxNetwork implements Network {
  static final int MAX_CONNECTIONS = 128;

  /** A connection that counts towards {@link #MAX_CONNECTIONS}. */
  private static final class OpenConnection {
    final Endpoint target;
    final long began = System.nanoTime();
    volatile long record;
    volatile @Nullable Connection exposed;

    OpenConnection(Endpoint target) {
      this.target = target;
    }
  }

  private final NetworkPolicy policy;
  private final SystemAccess system;
  private final NetworkAudit networkAudit;
  private volatile @Nullable SecretInjector injector;
  private final Map<CountedConnection, OpenConnection> open = new HashMap<>();
  private boolean closed;

  public SandboxNetwork(NetworkPolicy policy, SystemAccess system, NetworkAudit networkAudit) {
    this.policy = policy;
    this.system = system;
    this.networkAudit = networkAudit;
  }

  /** Has connections to the secrets' hosts intercepted. Call this before the tool starts. */
  public void useSecrets(SecretInjector secrets) {
    injector = secrets;
  }

  @Override
  public boolean resolves(String text) {
    Optional<String> name = canonical(text);
    if (name.isPresent() && !policy.knows(name.get())) {
      networkAudit.refused(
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
      networkAudit.refused("a malformed name", "it is no host", "");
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
    CountedConnection counted = new CountedConnection(this::leave);
    try {
      return connect(target, counted);
    } catch (ConnectionRefusal e) {
      counted.close();
      networkAudit.refused(target.toString(), String.valueOf(e.getMessage()), e.fix());
      throw e;
    } catch (IOException | RuntimeException e) {
      counted.close();
      if (!isClosed()) {
        boolean unknown = e instanceof UnknownHostException;
        networkAudit.failed(target, (unknown ? "no address was found for " : "") + e.getMessage());
      }
      throw e;
    }
  }

  private Connection connect(Endpoint target, CountedConnection counted) throws IOException {
    if (!policy.allows(target)) {
      throw new ConnectionRefusal(
          "the tool has no grant for it", policy.howToGrant(target.toString()));
    }
    OpenConnection state = enter(counted, target);
    // This comes before the DNS lookup, since the name alone can leak data.
    long record =
        networkAudit.audit().append(networkAudit.entry("connect", target), () -> !isClosed());
    recorded(counted, state, record);
    new Dialer(policy, system).dial(target, counted);
    SecretInjector secrets = injector;
    Connection connection =
        secrets == null ? counted : secrets.intercept(counted, target, networkAudit);
    state.exposed = connection;
    if (isClosed()) {
      connection.close();
    }
    return connection;
  }

  private synchronized OpenConnection enter(CountedConnection counted, Endpoint target)
      throws IOException {
    if (closed) {
      throw new ConnectException("the call has ended");
    }
    if (open.size() >= MAX_CONNECTIONS) {
      throw new ConnectionRefusal(
          "the tool already has " + MAX_CONNECTIONS + " connections open", "Make it open fewer");
    }
    OpenConnection state = new OpenConnection(target);
    open.put(counted, state);
    return state;
  }

  private synchronized void recorded(CountedConnection counted, OpenConnection state, long record) {
    state.record = record;
    if (!open.containsKey(counted)) {
      recordEnd(counted, state);
    }
  }

  private synchronized boolean isClosed() {
    return closed;
  }

  /** Under the lock, so that every connection's record comes before that of its call. */
  private synchronized void leave(CountedConnection counted) {
    OpenConnection state = open.remove(counted);
    if (state != null && state.record > 0) {
      recordEnd(counted, state);
    }
  }

  private void recordEnd(CountedConnection counted, OpenConnection state) {
    AuditEntry entry =
        networkAudit
            .entry("disconnect", state.target)
            .put("connect", state.record)
            .put("outcome", state.exposed == null ? "failed" : "completed")
            .put("sent", counted.sent())
            .put("received", counted.received());
    networkAudit.audit().noteLater(entry.millis(System.nanoTime() - state.began));
  }

  /** Closes every connection, and refuses new ones. */
  public void close() {
    Map<CountedConnection, OpenConnection> all;
    synchronized (this) {
      closed = true;
      all = Map.copyOf(open);
    }
    all.forEach(
        (counted, state) -> {
          counted.close();
          Connection exposed = state.exposed;
          if (exposed != null) {
            exposed.close();
          }
        });
  }
}
