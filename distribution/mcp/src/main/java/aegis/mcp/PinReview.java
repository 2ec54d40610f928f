package aegis.mcp;

import aegis.host.Aegis;
import aegis.host.Conversation;
import aegis.host.Server;
import aegis.host.config.Config;
import aegis.host.config.ConfigException;
import aegis.host.config.Tool;
import aegis.mcp.catalog.Catalog;
import aegis.mcp.catalog.CatalogEntry;
import aegis.mcp.connection.ServerInspection;
import aegis.mcp.memory.MemoryBudget;
import aegis.mcp.pins.ObservedTools;
import aegis.mcp.pins.PinDiff;
import aegis.mcp.pins.Pins;
import aegis.mcp.runtime.GatewayContext;
import aegis.mcp.runtime.GatewayNotices;
import aegis.mcp.runtime.GatewayThreads;
import aegis.workspace.Workspaces;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** Compares a server's current tools and instructions with its pins. */
public final class PinReview {
  private final CatalogEntry entry;
  private final Pins approved;
  private final List<String> changes = new ArrayList<>();

  private PinReview(CatalogEntry entry, ObservedTools now) {
    this.entry = entry;
    Pins old = entry.pinFile().read().orElseGet(Pins::approvingAll);
    approved = old.after(now);
    changes.addAll(PinDiff.between(old, approved));
  }

  /**
   * Starts the server in its sandbox, and lists its tools.
   *
   * @param operator receives notices of partial failures, such as a list that was cut short
   * @throws ConfigException if the config has no such server, or it does not answer
   */
  public static PinReview of(Aegis host, Path config, String name, Consumer<String> operator) {
    Tool tool = Config.read(config).tool(name);
    if (!tool.isMcp()) {
      throw new ConfigException(
          tool + " is a command, which only the config describes. Name a tool that has mcp:");
    }
    CatalogEntry entry =
        new CatalogEntry(tool, Catalog.canonicalPath(config), host.state(), operator);
    try (Conversation conversation = host.newConversation("pins");
        GatewayNotices notices = new GatewayNotices(operator, operator)) {
      GatewayContext context =
          new GatewayContext(
              MemoryBudget.ofHeap(), new GatewayThreads(), notices, Workspaces.of(host));
      Server server = conversation.serve(conversation.grant(tool).capability());
      return new PinReview(entry, ServerInspection.of(entry, server, host, context));
    }
  }

  /** Returns the differences, one line each. The list is empty if the server matches its pins. */
  public List<String> changes() {
    return List.copyOf(changes);
  }

  /** Pins exactly what {@link #changes} shows. Running gateways load the new pins. */
  public void approve() {
    entry.pinFile().approve(approved);
  }
}
