package aegis.mcp;

import aegis.host.Aegis;
import aegis.host.config.ConfigException;
import aegis.host.config.Tool;
import aegis.host.config.User;
import aegis.mcp.catalog.Catalog;
import aegis.mcp.catalog.CatalogEntry;
import aegis.mcp.pins.Pins;
import aegis.mcp.users.Callers;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** Checks what only the gateway makes use of in a config. It starts no server. */
public final class GatewayCheck {
  private GatewayCheck() {}

  /** Returns a warning for each pattern of a tool that matches none of its pinned tools. */
  public static List<String> warnings(Aegis host, Path config, Tool tool) {
    if (tool.gateway().patterns().isEmpty() || !(tool.isMcp() || tool.workspace().isWorkspace())) {
      return List.of();
    }
    CatalogEntry entry =
        new CatalogEntry(tool, Catalog.canonicalPath(config), host.state(), unused -> {});
    Optional<List<String>> names =
        tool.isMcp() ? entry.pins().map(Pins::names) : Optional.of(entry.ownItems());
    if (names.isEmpty()) {
      return List.of(
          "%s has no pins yet, so its patterns were not checked. To pin it: aegis pins approve %s"
              .formatted(tool, tool.name()));
    }
    return tool.gateway().unmatched(names.get()).entrySet().stream()
        .map(
            found ->
                tool.origin(found.getKey()).orElse(config.toString())
                    + ": "
                    + tool
                    + ": "
                    + found.getValue())
        .toList();
  }

  /** Throws {@link ConfigException} unless each user has tokens of their own. */
  public static void requireTokens(Aegis host, Path config, List<User> users) {
    Callers unused =
        new Callers(host, config, () -> Optional.of(users), List.of(), null, problem -> {});
  }
}
