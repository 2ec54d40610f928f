package aegis.mcp.catalog;

import static java.util.Objects.requireNonNull;

import aegis.api.Capability;
import aegis.host.Aegis;
import aegis.host.Conversation;
import aegis.host.Toolbox;
import aegis.host.config.ConfigException;
import aegis.host.config.Tool;
import aegis.host.config.User;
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
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * The tools that the gateway offers to every conversation. Tool names depend only on the config and
 * the pins, and not on which servers are running. No method waits for a reload, except {@link
 * #capability} for the tool that is being reloaded.
 */
public final class Catalog {
  /** Is notified of changes, on the thread that found them. It must not block. */
  public interface Listener {
    void configChanged(List<CatalogEntry> removed, List<CatalogEntry> added);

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

  private volatile Map<String, CatalogEntry> entries = Map.of();
  private volatile ToolNames names = new ToolNames(List.of());

  /** Binds the config's tools, or throws {@link ConfigException}. */
  public Catalog(Aegis host, Path config, GatewayNotices notices) {
    toolbox = host.load(config);
    this.config = canonicalPath(config);
    this.notices = notices;
    state = host.state();
    syncWithToolbox(Set.of());
    refreshPins();
  }

  /**
   * Returns the path that identifies a config, so that it has the same pins from any working
   * folder. Only its folder is resolved, since the file itself may be replaced by a link.
   */
  public static Path canonicalPath(Path config) {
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
  public Collection<CatalogEntry> entries() {
    return entries.values();
  }

  /** Returns the keys of the config's tools, including those that cannot run. */
  public Set<String> configuredNames() {
    Set<String> all = new TreeSet<>(toolbox.problems().keySet());
    toolbox.tools().forEach(tool -> all.add(tool.name()));
    return all;
  }

  /** Returns why each tool that is left out cannot run, by its key. */
  public Map<String, String> problems() {
    return toolbox.problems();
  }

  public int unavailableCount() {
    return toolbox.problems().size();
  }

  /** Returns the config's users, after taking up any change to it. */
  public Optional<List<User>> users() {
    refreshConfig();
    return toolbox.users();
  }

  public List<CatalogEntry> servers() {
    return entries().stream().filter(entry -> entry.tool().isMcp()).toList();
  }

  /** Returns the servers that a tool name could belong to, the longest prefix first. */
  public List<CatalogEntry> candidates(String name) {
    return servers().stream()
        .filter(server -> ToolNames.couldBelongTo(name, server))
        .sorted(Comparator.comparingInt(server -> -server.tool().prefix().length()))
        .toList();
  }

  public ToolNames names() {
    return names;
  }

  public boolean offers(CatalogEntry entry) {
    return entry.equals(entries.get(entry.name()));
  }

  /**
   * Returns the capability to run a tool in a conversation. If the config has changed the tool,
   * this returns nothing and the entry is no longer offered. It waits only while that tool is being
   * reloaded.
   */
  public Optional<Capability> capability(Conversation conversation, CatalogEntry entry) {
    Optional<Capability> capability =
        offers(entry) ? toolbox.capability(conversation, entry.name()) : Optional.empty();
    // Another thread may have reloaded the toolbox, and not yet have updated the entries.
    if (capability.isEmpty() || (unfinishedRefreshes.get() > 0 && !matchesToolbox(entry))) {
      refreshConfig();
      syncWithToolbox(offers(entry) ? Set.of(entry.name()) : Set.of());
      return Optional.empty();
    }
    return capability.filter(any -> offers(entry));
  }

  private boolean matchesToolbox(CatalogEntry entry) {
    return toolbox.tools().stream()
        .anyMatch(tool -> tool.name().equals(entry.name()) && entry.hasSameSettings(tool));
  }

  /** Loads any changes to the config, the plugins and the pins. */
  public void refresh() {
    refreshConfig();
    refreshPins();
  }

  /** Loads any changes to the config and the plugins. It waits for no tool or probe. */
  public void refreshConfig() {
    // The toolbox reports each change once, so a second thread must wait until it is applied.
    synchronized (reloading) {
      unfinishedRefreshes.incrementAndGet();
      try {
        Set<String> changed = toolbox.refreshWithoutWaiting();
        if (!changed.isEmpty()) {
          syncWithToolbox(changed);
          notices.inform("reloaded " + config + "; changed: " + String.join(", ", changed));
        }
      } catch (ConfigException e) {
        syncWithToolbox(Set.of());
        notices.inform(e.getMessage() + ". Nothing new was taken up");
      }
      unfinishedRefreshes.decrementAndGet();
    }
  }

  /**
   * Rebuilds the entries from the toolbox. An existing entry is replaced only if its name is in
   * {@code changed}.
   */
  private synchronized void syncWithToolbox(Set<String> changed) {
    Map<String, CatalogEntry> old = entries;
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
    entries = next;
    List<CatalogEntry> removed = old.values().stream().filter(entry -> !offers(entry)).toList();
    List<CatalogEntry> added =
        next.values().stream().filter(entry -> !entry.equals(old.get(entry.name()))).toList();
    removed.forEach(namedPins::remove);
    assignNames();
    if (!removed.isEmpty() || !added.isEmpty()) {
      listeners.forEach(listener -> listener.configChanged(removed, added));
    }
  }

  /** Hides the files of tokens and keys as they are now, from the tools whose grants hold them. */
  public void credentialsChanged() {
    toolbox.recheck();
  }

  /** Loads any changes to the pins. */
  public void refreshPins() {
    servers().forEach(CatalogEntry::pins);
    for (CatalogEntry server : assignNamesIfPinsChanged()) {
      listeners.forEach(listener -> listener.pinsChanged(server));
    }
  }

  /** Returns the servers whose pins have been reread since the names were last assigned. */
  @SuppressWarnings("ReferenceEquality") // Each read gives a new object, and they are large.
  private synchronized List<CatalogEntry> assignNamesIfPinsChanged() {
    List<CatalogEntry> changed = new ArrayList<>();
    for (CatalogEntry server : servers()) {
      Pins pins = server.pinFile().known().orElse(null);
      if (pins != null && namedPins.put(server, pins) != pins) {
        changed.add(server);
      }
    }
    if (!changed.isEmpty()) {
      assignNames();
    }
    return changed;
  }

  /**
   * Names commands first and withheld tools last, so that a withheld tool cannot take the name of
   * an approved one.
   */
  private void assignNames() {
    List<CatalogEntry> servers = servers();
    ToolNames next = new ToolNames(servers);
    entries().forEach(one -> one.ownItems().forEach(item -> next.add(one, item)));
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
