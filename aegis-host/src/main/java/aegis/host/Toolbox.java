package aegis.host;

import aegis.api.Capability;
import aegis.host.binding.Plan;
import aegis.host.config.Config;
import aegis.host.config.ConfigException;
import aegis.host.config.Tool;
import aegis.host.membrane.Binding;
import aegis.host.membrane.Membrane;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * The tools of a config file, kept in step with that file and with the plugin folder. It is the
 * operator's object, and safe for concurrent use.
 */
public final class Toolbox implements AutoCloseable {
  /** A tool as the config now words it, and the source of all its capabilities. */
  private record Slot(Tool tool, Binding binding) {}

  private final Aegis host;
  private final Membrane membrane;
  private final WatchedFile file;
  private volatile Map<String, Slot> slots = Map.of();
  private volatile Map<String, String> problems = Map.of();
  private @Nullable Installed seenPlugins;
  private boolean suspect;
  private boolean closed;

  Toolbox(Aegis host, Membrane membrane, Path file) {
    this.host = host;
    this.membrane = membrane;
    this.file = new WatchedFile(file);
  }

  /** Returns the tools that can run, in the file's order. */
  public List<Tool> tools() {
    return slots.values().stream().map(Slot::tool).toList();
  }

  /**
   * Returns each tool that has been left out since the file was first read, with the cause and the
   * fix. They are tried again at each change of the config or the plugins.
   */
  public Map<String, String> problems() {
    return problems;
  }

  /**
   * Returns the right to run a tool in a conversation, or nothing if there is no such tool. It is
   * severed when the conversation is closed, or when {@link #refresh} finds the tool changed.
   *
   * @throws IllegalArgumentException if the conversation is another host's
   */
  public Optional<Capability> capability(Conversation conversation, String name) {
    return Optional.ofNullable(slots.get(name)).map(slot -> conversation.use(slot.binding()));
  }

  /**
   * Takes up a changed config or plugin folder; if neither has changed, this costs only a look at
   * the files' dates. A tool that is gone, or differs in more than its description, is revoked. The
   * others keep their capabilities and sessions.
   *
   * @return the names of the tools that were added, removed or changed in any way
   * @throws ConfigException once for each change that is invalid; the tools then stay as they were.
   *     Also if the file was replaced while a tool ran that may write to its folder: that tool is
   *     killed, and until the file is touched, tools are revoked but none is added or changed.
   */
  @SuppressWarnings("ReferenceEquality")
  public synchronized Set<String> refresh() {
    if (closed) {
      return Set.of();
    }
    List<Slot> writers = runningWriters();
    WatchedFile.Change change = file.look();
    if (change == WatchedFile.Change.REPLACED) {
      writers.addAll(runningWriters());
      if (!writers.isEmpty()) {
        throw distrust(writers);
      }
    }
    suspect &= change == WatchedFile.Change.NONE;
    Installed installed = host.refreshPlugins();
    if (suspect || (change == WatchedFile.Change.NONE && installed == seenPlugins)) {
      return Set.of();
    }
    boolean first = seenPlugins == null;
    seenPlugins = installed;
    List<Plan> plans = new ArrayList<>();
    Map<String, String> unbound = new LinkedHashMap<>();
    for (Tool tool : Config.read(file.path()).tools()) {
      try {
        plans.add(installed.binder().bind(tool));
      } catch (ConfigException e) {
        if (!first && !problems.containsKey(tool.name())) {
          throw e;
        }
        unbound.put(tool.name(), String.valueOf(e.getMessage()));
      }
    }
    problems = Collections.unmodifiableMap(unbound);
    return replace(plans, Set.of());
  }

  private List<Slot> runningWriters() {
    List<Slot> writers = new ArrayList<>();
    for (Slot slot : slots.values()) {
      if (slot.binding().plan().isAroundSource() && slot.binding().hasRunSinceAsked()) {
        writers.add(slot);
      }
    }
    return writers;
  }

  /**
   * The config is read-only in a sandbox by a mount on the file, which the kernel drops when an
   * editor renames another over it. The new file may then be a tool's own work.
   */
  private ConfigException distrust(List<Slot> writers) {
    Set<String> names = new TreeSet<>();
    writers.forEach(writer -> names.add(writer.tool().name()));
    List<Plan> kept =
        new ArrayList<>(slots.values().stream().map(s -> s.binding().plan()).toList());
    replace(kept, names);
    // Only now can the file no longer change under a tool's hand.
    file.look();
    suspect = true;
    try {
      Config config = Config.read(file.path());
      kept.removeIf(plan -> !isUnchanged(plan, config));
      replace(kept, Set.of());
    } catch (ConfigException invalid) {
      // It is reported when the file is touched.
    }
    return new ConfigException(
        "%s was replaced while %s ran and could write to its folder, so nothing new is granted from it. Check the file, then run: touch %1$s"
            .formatted(file.path(), String.join(", ", names)));
  }

  private boolean isUnchanged(Plan plan, Config config) {
    try {
      return host.bind(config.tool(plan.tool().name())).sameAs(plan);
    } catch (ConfigException goneOrBroken) {
      return false;
    }
  }

  /** Makes these the tools. Those named in {@code restart} are revoked even if unchanged. */
  private Set<String> replace(List<Plan> plans, Set<String> restart) {
    Map<String, Slot> stale = new HashMap<>(slots);
    Map<String, Slot> next = new LinkedHashMap<>();
    Set<String> changed = new TreeSet<>();
    for (Plan plan : plans) {
      Tool tool = plan.tool();
      Slot old = stale.get(tool.name());
      if (old != null && old.binding().plan().sameAs(plan) && !restart.contains(tool.name())) {
        stale.remove(tool.name());
        next.put(tool.name(), new Slot(tool, old.binding()));
        if (!old.tool().description().equals(tool.description())) {
          changed.add(tool.name());
        }
      } else {
        next.put(tool.name(), new Slot(tool, membrane.bind(plan)));
        changed.add(tool.name());
      }
    }
    slots = next;
    changed.addAll(stale.keySet());
    stale.values().forEach(slot -> slot.binding().revoke("the tool was changed or removed"));
    return Collections.unmodifiableSet(changed);
  }

  /** Revokes every tool. */
  @Override
  public synchronized void close() {
    closed = true;
    replace(List.of(), Set.of());
    file.close();
  }
}
