package aegis.mcp.catalog;

import aegis.host.config.ConfigException;
import aegis.host.config.Tool;
import aegis.mcp.command.CommandSchema;
import aegis.mcp.command.WorkspaceTool;
import aegis.mcp.files.ServerLog;
import aegis.mcp.pins.PinFile;
import aegis.mcp.pins.Pins;
import aegis.mcp.wire.ListKind;
import aegis.mcp.wire.UntrustedText;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * One version of a configured tool. A change to the tool in the config makes a new entry, so
 * entries are compared by identity.
 *
 * <p>For a server, it also holds the state that all conversations share.
 */
public final class CatalogEntry {
  private final Tool tool;
  private final CommandSchema schema;
  private final PinFile pins;
  private final ServerLog log;
  private volatile boolean needsHandshakeFirst;
  private volatile Set<ListKind> lacking = Set.of();

  /**
   * Creates the entry for a tool.
   *
   * @param config a path from {@link Catalog#canonicalPath}
   * @param operator is notified if the pin file becomes unusable while its pins stay in force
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

  /** Returns the entry for a new version of this tool, with the same pins in force. */
  CatalogEntry changedTo(Tool next) {
    return new CatalogEntry(next, pins, log);
  }

  /**
   * Tells whether another version of this tool has the same settings, of those that the gateway
   * applies itself.
   */
  boolean hasSameSettings(Tool other) {
    return tool.isMcp() == other.isMcp()
        && tool.prefix().equals(other.prefix())
        && tool.workspace().equals(other.workspace())
        && tool.gateway().equals(other.gateway())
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

  /**
   * Returns the tools that the gateway itself serves for this one. A command's is the empty string.
   */
  public List<String> ownItems() {
    if (tool.workspace().isWorkspace()) {
      return Stream.of(WorkspaceTool.values()).map(WorkspaceTool::item).toList();
    }
    return tool.isMcp() ? List.of() : List.of("");
  }

  /** Returns the entry for {@code tools/list} of one of {@link #ownItems}. */
  public ObjectNode definition(String item, String name) {
    return item.isEmpty() ? schema.definition(name) : WorkspaceTool.of(item).definition(name, tool);
  }

  /** Returns how the tool looks to a client, if it is a command. */
  public CommandSchema schema() {
    return schema;
  }

  public PinFile pinFile() {
    return pins;
  }

  /**
   * Returns the pins, unless there are none or they are unusable. The reason is reported when the
   * server is listed.
   */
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

  /** Tells whether the server once died because its first message was not {@code initialize}. */
  public boolean needsHandshakeFirst() {
    return needsHandshakeFirst;
  }

  /**
   * Tells whether the server had no such list when it last started, so that it need not start for
   * one.
   */
  public boolean isKnownToLack(ListKind kind) {
    return lacking.contains(kind);
  }

  public void noteCapabilities(JsonNode offered) {
    lacking =
        Stream.of(ListKind.values())
            .filter(kind -> kind != ListKind.TOOLS && !offered.has(kind.capability))
            .collect(Collectors.toSet());
  }

  public void markDiedOnProbe() {
    needsHandshakeFirst = true;
  }

  /** Returns the server's name as it appears in messages to the agent. */
  @Override
  public String toString() {
    return "server \"" + name() + "\"";
  }
}
