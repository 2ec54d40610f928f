package aegis.mcp;

import aegis.daemon.control.ControlServer;
import aegis.daemon.control.RevokedTools;
import aegis.host.Aegis;
import aegis.host.Conversation;
import aegis.host.config.ConfigException;
import aegis.mcp.catalog.CatalogEntry;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A gateway with no transport, and its host. Its clients are objects in the same JVM. */
public final class EmbeddedGateway implements AutoCloseable {
  private static final Duration REVOCATION_CHECK_INTERVAL = Duration.ofMillis(100);

  /** A process has one control socket in a state folder. These are the folders that have it. */
  private static final Set<Path> SERVED = ConcurrentHashMap.newKeySet();

  private final Aegis host;
  private final RevokedTools revoked;
  private final Gateway gateway;
  private final @Nullable ControlServer socket;

  /**
   * Builds the host, and binds the config's tools.
   *
   * @param operator receives notices of changes and failures, on another thread
   * @throws ConfigException if the config is malformed, or a tool that is not revoked cannot run
   */
  public EmbeddedGateway(Aegis.Builder builder, Path config, Consumer<String> operator) {
    RevokedTools stored = new RevokedTools(builder.state());
    revoked = stored;
    host = builder.rung(Gateway.remoteRung()).veto(stored::reason).build();
    try {
      gateway = new Gateway(host, config, operator);
    } catch (RuntimeException e) {
      host.close();
      throw e;
    }
    Map<String, String> problems = problems();
    if (!problems.isEmpty()) {
      gateway.close();
      host.close();
      throw new ConfigException(String.join("\n", problems.values()));
    }
    socket = listen(operator);
    if (socket == null) {
      every(
          REVOCATION_CHECK_INTERVAL,
          () -> offered().stream().filter(this::isRevoked).forEach(host::revoke));
    }
  }

  private @Nullable ControlServer listen(Consumer<String> operator) {
    if (!SERVED.add(host.privateFolder())) {
      operator.accept(
          "other tools in this process use the state folder %s, so of the aegis commands only revoke reaches these. Give each set of tools its own state folder"
              .formatted(host.state()));
      return null;
    }
    try {
      return new ControlServer(host, GatewayRequests.handlers(host, gateway));
    } catch (ConfigException e) {
      SERVED.remove(host.privateFolder());
      operator.accept(String.valueOf(e.getMessage()));
      return null;
    }
  }

  public Aegis host() {
    return host;
  }

  public GatewayControl control() {
    return gateway.control();
  }

  /** Connects a client whose calls belong to this conversation, which outlasts the client. */
  public InProcessClient connect(Conversation conversation) {
    return new InProcessClient(gateway.sessions(), conversation);
  }

  /** Returns the key of the configured tool behind a name that a client was offered. */
  public Optional<String> keyOf(String name) {
    return Optional.ofNullable(gateway.catalog().names().target(name))
        .map(target -> target.entry().name());
  }

  /** Returns the keys of the tools that can run. */
  public List<String> offered() {
    return gateway.catalog().entries().stream().map(CatalogEntry::name).toList();
  }

  /** Returns the keys of the config's tools that the operator has revoked. */
  public List<String> revoked() {
    return gateway.catalog().configuredNames().stream().filter(this::isRevoked).toList();
  }

  /** Returns why each tool that is not revoked cannot run, by its key. */
  public Map<String, String> problems() {
    Map<String, String> problems = new LinkedHashMap<>(gateway.catalog().problems());
    problems.keySet().removeIf(this::isRevoked);
    return problems;
  }

  private boolean isRevoked(String key) {
    return revoked.reason(key).isPresent();
  }

  /** Repeats a task until the gateway closes. */
  public void every(Duration interval, Runnable task) {
    gateway.sessions().every(interval, task);
  }

  /** Runs a task that may block, on a thread of its own if there is one. */
  public void execute(Runnable task) {
    gateway.sessions().context().threads().executeOrRun(task);
  }

  /** Ends every conversation, and closes the host. Call it once. */
  @Override
  public void close() {
    gateway.close();
    if (socket != null) {
      socket.close();
      SERVED.remove(host.privateFolder());
    }
    host.close();
  }
}
