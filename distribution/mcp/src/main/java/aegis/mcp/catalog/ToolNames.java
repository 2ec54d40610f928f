package aegis.mcp.catalog;

import aegis.host.config.Tool;
import aegis.mcp.wire.UntrustedText;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The names under which the agent knows tools or prompts: at most 64 of {@code A-Za-z0-9_-}, which
 * every model's API takes. A name that would be longer, has other characters or is taken ends in a
 * hash of its origin, so it is the same each time.
 */
public final class ToolNames {
  private static final int LONGEST = 64;
  private static final int HASH = 8;
  private static final int STEM = LONGEST - HASH - 1;

  /**
   * What a name stands for.
   *
   * @param item the server's own name for it; empty for a command
   */
  public record Target(CatalogEntry offering, String item) {}

  private final List<CatalogEntry> servers;
  private final Map<String, Target> targets = new HashMap<>();
  private final Map<Target, String> names = new HashMap<>();

  /** Starts an empty table. Fill it before sharing it. */
  public ToolNames(List<CatalogEntry> servers) {
    this.servers = servers;
  }

  static String safe(String text, int longest) {
    String safe = text.replaceAll("[^A-Za-z0-9_-]", "_");
    return safe.substring(0, Math.min(safe.length(), longest));
  }

  /** Tells whether a name could be one of this server's. */
  static boolean couldBelong(String name, CatalogEntry server) {
    return name.startsWith(safe(server.tool().prefix(), STEM));
  }

  /** Returns the name for an item, which is new unless the item was added before. */
  public String add(CatalogEntry offering, String item) {
    return names.computeIfAbsent(new Target(offering, item), this::choose);
  }

  private String choose(Target target) {
    Tool tool = target.offering().tool();
    String plain = tool.isMcp() ? tool.prefix() + target.item() : tool.name();
    String name = plain;
    boolean usable = plain.equals(safe(plain, LONGEST)) && !trespasses(plain, tool);
    for (int round = 0; !usable || targets.containsKey(name); round++) {
      String hash = UntrustedText.digest(tool.name() + "\0" + target.item() + "\0" + round);
      name = safe(plain, STEM) + "_" + hash.substring(0, HASH);
      usable = true;
    }
    targets.put(name, target);
    return name;
  }

  /** No server may pose as another by giving a tool a name that starts with the other's prefix. */
  private boolean trespasses(String plain, Tool tool) {
    return tool.isMcp()
        && servers.stream()
            .map(other -> other.tool().prefix())
            .anyMatch(
                prefix -> prefix.length() > tool.prefix().length() && plain.startsWith(prefix));
  }

  public @Nullable Target target(String name) {
    return targets.get(name);
  }

  public @Nullable String name(CatalogEntry offering, String item) {
    return names.get(new Target(offering, item));
  }
}
