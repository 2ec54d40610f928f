package aegis.mcp;

import aegis.host.Aegis;
import aegis.host.config.ConfigException;
import aegis.mcp.catalog.Catalog;
import aegis.mcp.memory.MemoryBudget;
import aegis.mcp.runtime.GatewayContext;
import aegis.mcp.runtime.GatewayNotices;
import aegis.mcp.runtime.GatewayThreads;
import aegis.mcp.session.McpSessions;
import aegis.mcp.transport.HttpTransport;
import aegis.mcp.transport.StdioTransport;
import aegis.workspace.Workspaces;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One MCP server that offers all the tools of a config, and reloads the config when it changes. */
public final class Gateway implements AutoCloseable {
  private final GatewayNotices notices;
  private final McpSessions mcpSessions;
  private volatile @Nullable HttpTransport http;

  /**
   * Reads the config, and starts no tool yet.
   *
   * @param operator receives notices of changes and failures, on another thread. Refusals of what a
   *     client or a server sent go to {@link Aegis#notice} instead.
   * @throws ConfigException if the config is malformed, or none of its tools can run
   */
  public Gateway(Aegis host, Path config, Consumer<String> operator) {
    notices = new GatewayNotices(operator, host::notice);
    Catalog catalog;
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
    try {
      HttpTransport started = new HttpTransport(mcpSessions, socket, settings.accessPolicy(socket));
      http = started;
      return "http://" + settings.host() + ":" + started.port() + HttpTransport.PATH;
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
