package aegis.mcp.catalog;

import static java.util.Objects.requireNonNull;

import aegis.api.Capability;
import aegis.host.Aegis;
import aegis.host.Conversation;
import aegis.host.Toolbox;
import aegis.host.config.ConfigException;
import aegis.host.config.Tool;
import aegis.mcp.files.Stamp;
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
import java.util.function.Consumer;

/**
 * What is on offer to every conversation. Tool names follow from the config and the pins alone, so
 * they do not depend on which servers are running.
 */
public final class Catalog {
  /** Is told of changes, on the thread that found them. It must not block. */
  public interface Listener {
    void configChanged(List<Offering> gone, List<Offering> added);

    void pinsChanged(Offering server);
  }

  private final Toolbox toolbox;
  private final Path config;
  private final Path state;
  private final Consumer<String> operator;
  private final Set<Listener> listeners = ConcurrentHashMap.newKeySet();
  private final Map<Offering, Stamp> pinStamps = new HashMap<>();
  private Map<String, String> problems = Map.of();
  private volatile Map<String, Offering> offerings = Map.of();
  private volatile Names names = new Names(List.of());

  /** Binds the config's tools, or throws {@link ConfigException}. */
  public Catalog(Aegis host, Path config, Consumer<String> operator) {
    toolbox = host.load(config);
    this.config = located(config);
    this.operator = operator;
    state = host.state();
    if (toolbox.tools().isEmpty()) {
      throw new ConfigException(String.join("\naegis: ", toolbox.problems().values()));
    }
    takeUp(Set.of());
    reportProblems();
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
  public Collection<Offering> offerings() {
    return offerings.values();
  }

  public List<Offering> servers() {
    return offerings().stream().filter(offering -> offering.tool().isMcp()).toList();
  }

  /** Returns the servers that a name could belong to, the likeliest first. */
  public List<Offering> candidates(String name) {
    return servers().stream()
        .filter(server -> Names.couldBelong(name, server))
        .sorted(Comparator.comparingInt(server -> -server.tool().prefix().length()))
        .toList();
  }

  public Names names() {
    return names;
  }

  public boolean offers(Offering offering) {
    return offering.equals(offerings.get(offering.name()));
  }

  /** Returns the right to run a tool in a conversation, unless the config has changed it since. */
  public synchronized Optional<Capability> capability(
      Conversation conversation, Offering offering) {
    return offers(offering) ? toolbox.capability(conversation, offering.name()) : Optional.empty();
  }

  /** Takes up what has changed in the config, the plugins and the pins. */
  public synchronized void refresh() {
    try {
      Set<String> changed = toolbox.refresh();
      if (!changed.isEmpty()) {
        takeUp(changed);
        operator.accept("reloaded " + config + "; changed: " + String.join(", ", changed));
      }
    } catch (ConfigException e) {
      operator.accept(e.getMessage() + ". The change was not taken up");
    }
    reportProblems();
    refreshPins();
  }

  private void reportProblems() {
    Map<String, String> now = toolbox.problems();
    now.forEach(
        (name, problem) -> {
          if (!problem.equals(problems.get(name))) {
            operator.accept(problem + ". Until then, \"" + name + "\" is not offered");
          }
        });
    problems = now;
  }

  private void takeUp(Set<String> changed) {
    Map<String, Offering> old = offerings;
    Map<String, Offering> next = new LinkedHashMap<>();
    for (Tool tool : toolbox.tools()) {
      Offering kept = changed.contains(tool.name()) ? null : old.get(tool.name());
      next.put(tool.name(), kept != null ? kept : new Offering(tool, config, state));
    }
    offerings = next;
    List<Offering> gone = old.values().stream().filter(offering -> !offers(offering)).toList();
    List<Offering> added =
        next.values().stream()
            .filter(offering -> !offering.equals(old.get(offering.name())))
            .toList();
    gone.forEach(pinStamps::remove);
    rename();
    listeners.forEach(listener -> listener.configChanged(gone, added));
  }

  /** Takes up what has changed in the pins. */
  public synchronized void refreshPins() {
    List<Offering> changed = new ArrayList<>();
    for (Offering server : servers()) {
      Stamp stamp = server.pinFile().stamp();
      if (!stamp.equals(pinStamps.put(server, stamp))) {
        changed.add(server);
      }
    }
    if (!changed.isEmpty()) {
      rename();
      changed.forEach(server -> listeners.forEach(listener -> listener.pinsChanged(server)));
    }
  }

  /** Commands choose first, and what is withheld last, so that it can displace nothing. */
  private void rename() {
    List<Offering> servers = servers();
    Names next = new Names(servers);
    offerings().stream().filter(one -> !one.tool().isMcp()).forEach(one -> next.add(one, ""));
    for (Offering server : servers) {
      server.pins().ifPresent(pins -> pins.names().forEach(name -> next.add(server, name)));
    }
    for (Offering server : servers) {
      server
          .pins()
          .ifPresent(
              pins -> pins.withheld().tools().keySet().forEach(name -> next.add(server, name)));
    }
    names = next;
  }
}
