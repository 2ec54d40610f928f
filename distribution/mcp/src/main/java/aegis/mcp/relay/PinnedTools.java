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

/** What one conversation may see of one server's tools. */
public final class PinnedTools {
  private final CatalogEntry offering;
  private final SessionServices services;
  private ObservedTools last = ObservedTools.of("", List.of());
  private ObservedTools reported = last;
  private volatile Map<String, ObjectNode> visible = Map.of();

  PinnedTools(CatalogEntry offering, SessionServices services) {
    this.offering = offering;
    this.services = services;
  }

  /** Returns the approved tools among those that the server last listed, by its names for them. */
  public Map<String, ObjectNode> visible() {
    return visible;
  }

  /** Tells whether the server lists this tool in a form that is not approved. */
  public synchronized boolean withholds(String name) {
    return last.tools().containsKey(name) && !visible.containsKey(name);
  }

  /** Takes a fresh list, and tells whether that changes what is visible. */
  boolean see(ObservedTools seen) {
    Pins pins = offering.pinFile().see(seen);
    services.catalog().refreshPins();
    synchronized (this) {
      last = seen;
      report(pins.unapproved(seen));
      return sift(pins);
    }
  }

  /** Takes up an approval, and tells whether that changes what is visible. */
  public synchronized boolean reconsider() {
    return offering.pins().map(this::sift).orElse(false);
  }

  /** Shows nothing until the next list. */
  synchronized void forget() {
    last = ObservedTools.of("", List.of());
    reported = last;
    visible = Map.of();
  }

  /** A running server keeps what it was allowed, when a newer version of it is approved. */
  private boolean sift(Pins pins) {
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

  private void report(ObservedTools news) {
    List<String> what =
        new ArrayList<>(
            news.tools().keySet().stream().limit(10).map(UntrustedText::quoted).toList());
    if (!news.instructions().isEmpty()) {
      what.add("its instructions");
    }
    if (!what.isEmpty() && !news.equals(reported)) {
      services
          .notices()
          .report(
              "%s differs from its pins. Withheld: %s. To review and accept: aegis pins approve --config %s %s"
                  .formatted(
                      offering,
                      String.join(", ", what),
                      services.catalog().config(),
                      offering.name()));
    }
    reported = news;
  }
}
