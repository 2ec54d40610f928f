package aegis.mcp.catalog;

import aegis.host.config.ConfigException;
import aegis.host.config.Tool;
import aegis.mcp.command.CommandSchema;
import aegis.mcp.files.ServerLog;
import aegis.mcp.pins.PinFile;
import aegis.mcp.pins.Pins;
import aegis.mcp.wire.Text;
import java.nio.file.Path;
import java.util.Optional;

/**
 * One configured tool, for as long as the config leaves it as it is. Compare by identity.
 *
 * <p>It also keeps what all conversations have learnt of a server.
 */
public final class Offering {
  private final Tool tool;
  private final CommandSchema schema;
  private final PinFile pins;
  private final ServerLog log;
  private volatile boolean needsHandshakeFirst;

  /** Takes the config's path from {@link Catalog#located}. */
  public Offering(Tool tool, Path config, Path state) {
    schema = new CommandSchema(tool);
    this.tool = tool;
    String name =
        Names.safe(tool.name(), 40)
            + "-"
            + Text.digest(config + "\0" + tool.name()).substring(0, 16);
    pins = new PinFile(state.resolve("pins").resolve(name + ".json"), config, tool.name());
    log = new ServerLog(state.resolve("logs").resolve(name + ".log"));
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
