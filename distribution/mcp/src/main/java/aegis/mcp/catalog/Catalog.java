package aegis.mcp.catalog;

import static java.util.Objects.requireNonNull;

import aegis.api.Capability;
import aegis.host.Aegis;
import aegis.host.Conversation;
import aegis.host.Toolbox;
import aegis.host.config.ConfigException;
import aegis.host.config.Tool;
import aegis.mcp.pins.Pins;
import aegis.mcp.runtime.GatewayNotices;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * What is on offer to every conversation. Tool names follow from the config and the pins alone, so
 * they do not depend on which servers are running. Nothing here waits for a reload, except a call
 * to a tool that is being reloaded.
 */
public final class Catalog {
  /** Is told of changes, on the thread that found them. It must not block. */
  public interface Listener {
    void configChanged(List<CatalogEntry> gone, List<CatalogEntry> added);

    void pinsChanged(CatalogEntry server);
  }

  private final Toolbox toolbox;
  private final Path config;
  private final Path state;
  private final GatewayNotices notices;
  private final Set<Listener> listeners = ConcurrentHashMap.newKeySet();
  private final Map<CatalogEntry, Pins> namedPins = new HashMap<>();
  private final Object reloading = new Object();

  /** While this is zero, the entries match the toolbox. A refresh that throws stays counted. */
  private final AtomicInteger unfinishedRefreshes = new AtomicInteger();

  private volatile Map<String, CatalogEntry> offerings = Map.of();
  private volatile ToolNames names = new ToolNames(List.of());

  /** Binds the config's tools, or throws {@link ConfigException}. */
  public Catalog(Aegis host, Path config, GatewayNotices notices) {
    toolbox = host.load(config);
    this.config = located(config);
    this.notices = notices;
    state = host.state();
    if (toolbox.tools().isEmpty()) {
      // The host has announced each tool's problem.
      throw new ConfigException("no tool of " + config + " can run. See: aegis check");
    }
    takeUp(Set.of());
    refreshPins();
  }

  /** The same config must find the same pins from any folder, even while its file is a new link. */
  public static Path located(Path config) {
    Path absolute = config.toAbsolutePath();
    try {
      return requireNonNull(absolute.getParent()).toRealPath().resolve(absolute.getFileName());
    } catch (IOException e) {
      return absolute.normalize();
    }
  }

  public Path config() {
    return config;
  }

  public Set<Listener> listeners() {
    return listeners;
  }

  /** Returns the tools in the config's order. */
  public Collection<CatalogEntry> offerings() {
    return offerings.values();
  }

  public List<CatalogEntry> servers() {
    return offerings().stream().filter(offering -> offering.tool().isMcp()).toList();
  }

  /** Returns the servers that a name could belong to, the likeliest first. */
  public List<CatalogEntry> candidates(String name) {
    return servers().stream()
        .filter(server -> ToolNames.couldBelong(name, server))
        .sorted(Comparator.comparingInt(server -> -server.tool().prefix().length()))
        .toList();
  }

  public ToolNames names() {
    return names;
  }

  public boolean offers(CatalogEntry offering) {
    return offering.equals(offerings.get(offering.name()));
  }

  /**
   * Returns the right to run a tool in a conversation, unless the config has changed it since. The
   * offering is then no longer offered. This waits only while that very tool is being reloaded.
   */
  public Optional<Capability> capability(Conversation conversation, CatalogEntry offering) {
    Optional<Capability> capability =
        offers(offering) ? toolbox.capability(conversation, offering.name()) : Optional.empty();
    // Another thread may have found a change, and have yet to take it up.
    if (capability.isEmpty() || (unfinishedRefreshes.get() > 0 && !matchesToolbox(offering))) {
      refreshConfig();
      takeUp(offers(offering) ? Set.of(offering.name()) : Set.of());
      return Optional.empty();
    }
    return capability.filter(any -> offers(offering));
  }

  private boolean matchesToolbox(CatalogEntry offering) {
    return toolbox.tools().stream()
        .anyMatch(tool -> tool.name().equals(offering.name()) && offering.agreesWith(tool));
  }

  /** Takes up what has changed in the config, the plugins and the pins. */
  public void refresh() {
    refreshConfig();
    refreshPins();
  }

  /** Takes up what has changed in the config and the plugins. It waits for no tool or probe. */
  public void refreshConfig() {
    // Each change is returned once, so a second thread must not go on before it is taken up.
    synchronized (reloading) {
      unfinishedRefreshes.incrementAndGet();
      try {
        Set<String> changed = toolbox.refreshWithoutWaiting();
        if (!changed.isEmpty()) {
          takeUp(changed);
          notices.inform("reloaded " + config + "; changed: " + String.join(", ", changed));
        }
      } catch (ConfigException e) {
        takeUp(Set.of());
        notices.inform(e.getMessage() + ". Nothing new was taken up");
      }
      unfinishedRefreshes.decrementAndGet();
    }
  }

  /** Offers the toolbox's tools. One that is offered already is renewed only if it is named. */
  private synchronized void takeUp(Set<String> changed) {
    Map<String, CatalogEntry> old = offerings;
    Map<String, CatalogEntry> next = new LinkedHashMap<>();
    for (Tool tool : toolbox.tools()) {
      CatalogEntry before = old.get(tool.name());
      if (before == null) {
        next.put(tool.name(), new CatalogEntry(tool, config, state, notices::inform));
      } else if (changed.contains(tool.name()) && !before.tool().equals(tool)) {
        next.put(tool.name(), before.changedTo(tool));
      } else {
        next.put(tool.name(), before);
      }
    }
    offerings = next;
    List<CatalogEntry> gone = old.values().stream().filter(offering -> !offers(offering)).toList();
    List<CatalogEntry> added =
        next.values().stream()
            .filter(offering -> !offering.equals(old.get(offering.name())))
            .toList();
    gone.forEach(namedPins::remove);
    rename();
    if (!gone.isEmpty() || !added.isEmpty()) {
      listeners.forEach(listener -> listener.configChanged(gone, added));
    }
  }

  /** Takes up what has changed in the pins. */
  public void refreshPins() {
    servers().forEach(CatalogEntry::pins);
    for (CatalogEntry server : renameForPins()) {
      listeners.forEach(listener -> listener.pinsChanged(server));
    }
  }

  /** Returns the servers whose pins have been read anew since the names were last chosen. */
  @SuppressWarnings("ReferenceEquality") // Each read gives a new object, and they are large.
  private synchronized List<CatalogEntry> renameForPins() {
    List<CatalogEntry> changed = new ArrayList<>();
    for (CatalogEntry server : servers()) {
      Pins pins = server.pinFile().known().orElse(null);
      if (pins != null && namedPins.put(server, pins) != pins) {
        changed.add(server);
      }
    }
    if (!changed.isEmpty()) {
      rename();
    }
    return changed;
  }

  /** Commands choose first, and what is withheld last, so that it can displace nothing. */
  private void rename() {
    List<CatalogEntry> servers = servers();
    ToolNames next = new ToolNames(servers);
    offerings().stream().filter(one -> !one.tool().isMcp()).forEach(one -> next.add(one, ""));
    for (CatalogEntry server : servers) {
      server
          .pinFile()
          .known()
          .ifPresent(pins -> pins.names().forEach(name -> next.add(server, name)));
    }
    for (CatalogEntry server : servers) {
      server
          .pinFile()
          .known()
          .ifPresent(
              pins -> pins.withheld().tools().keySet().forEach(name -> next.add(server, name)));
    }
    names = next;
  }
}
