package aegis.mcp.catalog;

import aegis.host.config.ConfigException;
import aegis.host.config.Tool;
import aegis.mcp.command.CommandSchema;
import aegis.mcp.files.ServerLog;
import aegis.mcp.pins.PinFile;
import aegis.mcp.pins.Pins;
import aegis.mcp.wire.UntrustedText;
import java.nio.file.Path;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * One configured tool, for as long as the config leaves it as it is. Compare by identity.
 *
 * <p>It also keeps what all conversations have learnt of a server.
 */
public final class CatalogEntry {
  private final Tool tool;
  private final CommandSchema schema;
  private final PinFile pins;
  private final ServerLog log;
  private volatile boolean needsHandshakeFirst;

  /**
   * Takes the config's path from {@link Catalog#located}.
   *
   * @param operator is told of a fault in the pins' file that leaves them in force
   */
  public CatalogEntry(Tool tool, Path config, Path state, Consumer<String> operator) {
    this(
        tool,
        new PinFile(file(state, "pins", tool, config, ".json"), config, tool.name(), operator),
        new ServerLog(file(state, "logs", tool, config, ".log")));
  }

  private CatalogEntry(Tool tool, PinFile pins, ServerLog log) {
    schema = new CommandSchema(tool);
    this.tool = tool;
    this.pins = pins;
    this.log = log;
  }

  private static Path file(Path state, String folder, Tool tool, Path config, String suffix) {
    String hash = UntrustedText.digest(config + "\0" + tool.name()).substring(0, 16);
    return state.resolve(folder).resolve(ToolNames.safe(tool.name(), 40) + "-" + hash + suffix);
  }

  /** Returns the offering for a new version of this tool, with the same pins in force. */
  CatalogEntry changedTo(Tool next) {
    return new CatalogEntry(next, pins, log);
  }

  /** Tells whether a version of this tool is the same in all that the gateway itself applies. */
  boolean agreesWith(Tool other) {
    return tool.isMcp() == other.isMcp()
        && tool.prefix().equals(other.prefix())
        && tool.allowed().equals(other.allowed())
        && tool.parameters().equals(other.parameters())
        && tool.limits().equals(other.limits());
  }

  public Tool tool() {
    return tool;
  }

  public String name() {
    return tool.name();
  }

  /** Returns how the tool looks to a client, if it is a command. */
  public CommandSchema schema() {
    return schema;
  }

  public PinFile pinFile() {
    return pins;
  }

  /** Returns the pins, unless there are none or they are unusable. Listing the server says why. */
  public Optional<Pins> pins() {
    try {
      return pins.read();
    } catch (ConfigException unusable) {
      return Optional.empty();
    }
  }

  public ServerLog log() {
    return log;
  }

  /** Tells whether the server has died of a first message other than {@code initialize}. */
  public boolean needsHandshakeFirst() {
    return needsHandshakeFirst;
  }

  public void diedOfProbe() {
    needsHandshakeFirst = true;
  }

  /** Returns how the agent is told of the server. */
  @Override
  public String toString() {
    return "server \"" + name() + "\"";
  }
}
