package aegis.mcp;

import aegis.host.Aegis;
import aegis.host.config.ConfigException;
import aegis.mcp.catalog.Catalog;
import aegis.mcp.memory.MemoryBudget;
import aegis.mcp.remote.RemoteRung;
import aegis.mcp.runtime.GatewayContext;
import aegis.mcp.runtime.GatewayNotices;
import aegis.mcp.runtime.GatewayThreads;
import aegis.mcp.session.McpSessions;
import aegis.mcp.transport.HttpTransport;
import aegis.mcp.transport.ServerCertificate;
import aegis.mcp.transport.StdioTransport;
import aegis.mcp.users.Callers;
import aegis.spi.Rung;
import aegis.workspace.Workspaces;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One MCP server that offers all the tools of a config, and reloads the config when it changes. */
public final class Gateway implements AutoCloseable {
  private final Aegis host;
  private final Catalog catalog;
  private final GatewayNotices notices;
  private final McpSessions mcpSessions;
  private volatile @Nullable HttpTransport http;
  private volatile @Nullable Callers callers;

  /**
   * Reads the config, and starts no tool yet.
   *
   * @param operator receives notices of changes and failures, on another thread. Refusals of what a
   *     client or a server sent go to {@link Aegis#notice} instead.
   * @throws ConfigException if the config is malformed
   */
  public Gateway(Aegis host, Path config, Consumer<String> operator) {
    notices = new GatewayNotices(operator, host::notice);
    this.host = host;
    try {
      catalog = new Catalog(host, config, notices);
    } catch (RuntimeException e) {
      notices.close();
      throw e;
    }
    mcpSessions =
        new McpSessions(
            host,
            catalog,
            new GatewayContext(
                MemoryBudget.ofHeap(), new GatewayThreads(), notices, Workspaces.of(host)));
  }

  /** Returns the workspaces, among which are those that the conversations hold. */
  public Workspaces workspaces() {
    return mcpSessions.context().workspaces();
  }

  /** Returns the rung that a host needs for the remote servers of a config. */
  public static Rung remoteRung() {
    return new RemoteRung();
  }

  public GatewayControl control() {
    return new GatewayControl(
        mcpSessions,
        catalog,
        () -> Optional.ofNullable(callers).map(Callers::labels).orElse(List.of()));
  }

  McpSessions sessions() {
    return mcpSessions;
  }

  Catalog catalog() {
    return catalog;
  }

  /** Takes no new request, and waits at most this long for those that are under way. */
  public void drain(Duration timeout) {
    mcpSessions.drain(timeout);
  }

  /** Serves one client until its input ends. */
  public void serve(InputStream in, OutputStream out) throws IOException {
    StdioTransport.serve(mcpSessions, in, out);
  }

  /**
   * Starts serving Streamable HTTP, and returns the URL.
   *
   * @throws ConfigException if the settings are invalid, or the address cannot be bound
   */
  public String listen(HttpSettings settings) {
    InetSocketAddress socket = settings.socket();
    Callers known =
        new Callers(
            host,
            catalog.config(),
            catalog::users,
            settings.tokens(),
            settings.tokenFile(),
            notices::inform);
    callers = known;
    known.onTokenFileChange(catalog::credentialsChanged);
    Path chain = settings.certificate();
    ServerCertificate certificate =
        chain == null
            ? null
            : new ServerCertificate(
                chain,
                Objects.requireNonNullElse(settings.key(), chain),
                notices::inform,
                catalog::credentialsChanged);
    try {
      HttpTransport started =
          new HttpTransport(
              mcpSessions,
              socket,
              settings.accessPolicy(socket, known.needsToken()),
              known,
              certificate);
      http = started;
      return (certificate == null ? "http://" : "https://")
          + settings.host()
          + ":"
          + started.port()
          + HttpTransport.PATH;
    } catch (IOException e) {
      throw new ConfigException(
          "cannot listen on %s: %s. Choose another address, or port 0 for a free one"
              .formatted(settings, e.getMessage()),
          e);
    }
  }

  /** Ends every conversation, and stops listening. */
  @Override
  public void close() {
    mcpSessions.close();
    HttpTransport listening = http;
    if (listening != null) {
      listening.close();
    }
    notices.close();
  }
}
