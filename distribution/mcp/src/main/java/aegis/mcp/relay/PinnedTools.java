package aegis.mcp.relay;

import aegis.mcp.catalog.CatalogEntry;
import aegis.mcp.pins.DefinitionComparison;
import aegis.mcp.pins.ObservedTools;
import aegis.mcp.pins.Pins;
import aegis.mcp.wire.UntrustedText;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What one conversation may see of one server's tools. */
public final class PinnedTools {
  private final CatalogEntry entry;
  private final SessionServices services;
  private ObservedTools last = ObservedTools.of("", List.of());
  private ObservedTools reported = last;
  private volatile Map<String, ObjectNode> visible = Map.of();

  /** The pins from which the client was last given a list, until the server has listed its own. */
  private volatile @Nullable Pins listed;

  PinnedTools(CatalogEntry entry, SessionServices services) {
    this.entry = entry;
    this.services = services;
  }

  /** Returns the approved tools among those that the server last listed, by its names for them. */
  public Map<String, ObjectNode> visible() {
    return visible;
  }

  /** Returns the pinned tools, to be listed in place of those of a server that is not running. */
  public Map<String, ObjectNode> listFromPins() {
    Pins pins = entry.pins().orElse(null);
    listed = pins;
    return toolsOf(pins);
  }

  public static Map<String, ObjectNode> toolsOf(@Nullable Pins pins) {
    return ObservedTools.of("", pins == null ? List.of() : pins.tools()).tools();
  }

  /**
   * Tells, once, whether the server has turned out to have other tools than the client was given.
   */
  synchronized boolean differsFromListed() {
    Pins given = listed;
    listed = null;
    return given != null && !toolsOf(given).equals(visible);
  }

  /** Tells whether the server lists this tool in a form that is not approved. */
  public synchronized boolean withholds(String name) {
    return last.tools().containsKey(name) && !visible.containsKey(name);
  }

  /** Records a new list from the server, and tells whether the visible tools have changed. */
  boolean observe(ObservedTools seen) {
    Pins pins = entry.pinFile().observe(seen);
    services.catalog().refreshPins();
    synchronized (this) {
      last = seen;
      report(pins.unapproved(seen));
      return updateVisible(pins);
    }
  }

  /** Applies the current pins, and tells whether the visible tools have changed. */
  public synchronized boolean applyApproval() {
    Pins given = listed;
    return entry
        .pins()
        .map(pins -> updateVisible(pins) || (given != null && !given.tools().equals(pins.tools())))
        .orElse(false);
  }

  /** Hides all tools until the next list. */
  synchronized void forget() {
    last = ObservedTools.of("", List.of());
    reported = last;
    visible = Map.of();
  }

  /** A tool that is already visible stays so when a newer version of the server is approved. */
  private boolean updateVisible(Pins pins) {
    Map<String, ObjectNode> before = visible;
    Map<String, ObjectNode> after = new LinkedHashMap<>(last.tools());
    pins.unapproved(last)
        .tools()
        .forEach(
            (name, tool) -> {
              ObjectNode allowed = before.get(name);
              if (allowed == null || !DefinitionComparison.areSame(tool, allowed)) {
                after.remove(name);
              }
            });
    visible = after;
    return !after.equals(before);
  }

  private void report(ObservedTools unapproved) {
    List<String> what =
        new ArrayList<>(
            unapproved.tools().keySet().stream().limit(10).map(UntrustedText::quoted).toList());
    if (!unapproved.instructions().isEmpty()) {
      what.add("its instructions");
    }
    if (!what.isEmpty() && !unapproved.equals(reported)) {
      services
          .notices()
          .report(
              "%s differs from its pins. Withheld: %s. To review and accept: aegis pins approve --config %s %s"
                  .formatted(
                      entry, String.join(", ", what), services.catalog().config(), entry.name()));
    }
    reported = unapproved;
  }
}
