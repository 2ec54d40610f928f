package aegis.mcp;

import aegis.host.Aegis;
import aegis.host.config.ConfigException;
import aegis.mcp.catalog.Catalog;
import aegis.mcp.dialogue.Dialogues;
import aegis.mcp.memory.MemoryBudget;
import aegis.mcp.runtime.GatewayContext;
import aegis.mcp.runtime.Notices;
import aegis.mcp.runtime.Workers;
import aegis.mcp.transport.Http;
import aegis.mcp.transport.Stdio;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One MCP server for all the tools of a config. It follows that file as it changes. */
public final class Gateway implements AutoCloseable {
  private final Notices notices;
  private final Dialogues dialogues;
  private volatile @Nullable Http http;

  /**
   * Reads the config, and starts no tool yet.
   *
   * @param operator takes changes and failures, on another thread; refusals of what a client or a
   *     server sent go to {@link Aegis#notice}
   * @throws ConfigException if the config is malformed, or none of its tools can run
   */
  public Gateway(Aegis host, Path config, Consumer<String> operator) {
    notices = new Notices(operator, host::notice);
    Catalog catalog;
    try {
      catalog = new Catalog(host, config, notices);
    } catch (RuntimeException e) {
      notices.close();
      throw e;
    }
    dialogues =
        new Dialogues(
            host, catalog, new GatewayContext(MemoryBudget.ofHeap(), new Workers(), notices));
  }

  /** Serves one client until its input ends. */
  public void serve(InputStream in, OutputStream out) throws IOException {
    Stdio.serve(dialogues, in, out);
  }

  /**
   * Starts serving Streamable HTTP, and returns the URL.
   *
   * @throws ConfigException if the settings are unsound, or the address cannot be had
   */
  public String listen(HttpSettings settings) {
    InetSocketAddress socket = settings.socket();
    try {
      Http started = new Http(dialogues, socket, settings.door(socket));
      http = started;
      return "http://" + settings.host() + ":" + started.port() + Http.PATH;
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
    dialogues.close();
    Http listening = http;
    if (listening != null) {
      listening.close();
    }
    notices.close();
  }
}
