package aegis.mcp.catalog;

import aegis.host.config.Tool;
import aegis.mcp.wire.UntrustedText;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Assigns the names that the agent sees for tools or prompts. A name has at most 64 characters of
 * {@code A-Za-z0-9_-}, which every model's API accepts. A name that would be too long, has other
 * characters or is already taken gets a suffix. The suffix is a hash of the server and the item, so
 * the name is the same each time.
 */
public final class ToolNames {
  private static final int MAX_LENGTH = 64;
  private static final int HASH_LENGTH = 8;
  private static final int MAX_STEM_LENGTH = MAX_LENGTH - HASH_LENGTH - 1;

  /**
   * What a name stands for.
   *
   * @param item the server's own name for it; empty for a command
   */
  public record Target(CatalogEntry entry, String item) {}

  private final List<CatalogEntry> servers;
  private final Map<String, Target> targets = new HashMap<>();
  private final Map<Target, String> names = new HashMap<>();

  /** Starts an empty table. Fill it before sharing it. */
  public ToolNames(List<CatalogEntry> servers) {
    this.servers = servers;
  }

  static String safe(String text, int maxLength) {
    String safe = text.replaceAll("[^A-Za-z0-9_-]", "_");
    return safe.substring(0, Math.min(safe.length(), maxLength));
  }

  /** Tells whether a name could be one of this server's. */
  static boolean couldBelongTo(String name, CatalogEntry server) {
    return name.startsWith(safe(server.tool().prefix(), MAX_STEM_LENGTH));
  }

  /** Returns the name for an item, and assigns one if the item has none yet. */
  public String add(CatalogEntry entry, String item) {
    return names.computeIfAbsent(new Target(entry, item), this::choose);
  }

  private String choose(Target target) {
    Tool tool = target.entry().tool();
    String plain =
        tool.isMcp() || !target.item().isEmpty() ? tool.prefix() + target.item() : tool.name();
    String name = plain;
    boolean usable = plain.equals(safe(plain, MAX_LENGTH)) && !usesAnotherPrefix(plain, tool);
    for (int round = 0; !usable || targets.containsKey(name); round++) {
      String hash = UntrustedText.digest(tool.name() + "\0" + target.item() + "\0" + round);
      name = safe(plain, MAX_STEM_LENGTH) + "_" + hash.substring(0, HASH_LENGTH);
      usable = true;
    }
    targets.put(name, target);
    return name;
  }

  /**
   * A server must not impersonate another by giving a tool a name that starts with the other's
   * prefix.
   */
  private boolean usesAnotherPrefix(String plain, Tool tool) {
    return tool.isMcp()
        && servers.stream()
            .map(other -> other.tool().prefix())
            .anyMatch(
                prefix -> prefix.length() > tool.prefix().length() && plain.startsWith(prefix));
  }

  public @Nullable Target target(String name) {
    return targets.get(name);
  }

  public @Nullable String name(CatalogEntry entry, String item) {
    return names.get(new Target(entry, item));
  }
}
