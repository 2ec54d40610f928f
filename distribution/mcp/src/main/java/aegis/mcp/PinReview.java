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
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** What a server says of itself now, set against its pins. */
public final class PinReview {
  private final CatalogEntry offering;
  private final Pins approved;
  private final List<String> changes = new ArrayList<>();

  private PinReview(CatalogEntry offering, ObservedTools now) {
    this.offering = offering;
    Pins old = offering.pinFile().read().orElseGet(Pins::approving);
    approved = old.after(now);
    changes.addAll(PinDiff.between(old, approved));
  }

  /**
   * Starts the server in its sandbox, and asks it.
   *
   * @param operator takes what went wrong in part, such as a list that was cut short
   * @throws ConfigException if the config has no such server, or it does not answer
   */
  public static PinReview of(Aegis host, Path config, String name, Consumer<String> operator) {
    Tool tool = Config.read(config).tool(name);
    if (!tool.isMcp()) {
      throw new ConfigException(
          tool + " is a command, which only the config describes. Name a tool that has mcp:");
    }
    CatalogEntry offering = new CatalogEntry(tool, Catalog.located(config), host.state(), operator);
    try (Conversation conversation = host.newConversation("pins");
        GatewayNotices notices = new GatewayNotices(operator, operator)) {
      GatewayContext context =
          new GatewayContext(MemoryBudget.ofHeap(), new GatewayThreads(), notices);
      Server server = conversation.serve(conversation.grant(tool).capability());
      return new PinReview(offering, ServerInspection.of(offering, server, host, context));
    }
  }

  /** Returns the differences, a line each. There are none if the pins hold. */
  public List<String> changes() {
    return List.copyOf(changes);
  }

  /** Pins exactly what {@link #changes} shows. Running gateways take it up. */
  public void approve() {
    offering.pinFile().approve(approved);
  }
}
