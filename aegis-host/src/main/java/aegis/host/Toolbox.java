package aegis.host;

import aegis.api.Capability;
import aegis.host.binding.Plan;
import aegis.host.config.Config;
import aegis.host.config.Tool;
import aegis.host.membrane.Binding;
import aegis.host.membrane.Membrane;
import aegis.host.plugin.Stamps;
import java.nio.file.Path;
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
  private record Entry(Tool tool, Binding binding) {}

  private final Aegis host;
  private final Membrane membrane;
  private final Path file;
  private volatile Map<String, Entry> entries = Map.of();
  private String seenFile = "";
  private @Nullable Installed seenPlugins;
  private boolean closed;

  Toolbox(Aegis host, Membrane membrane, Path file) {
    this.host = host;
    this.membrane = membrane;
    this.file = file;
  }

  /** Returns the tools, in the file's order. */
  public List<Tool> tools() {
    return entries.values().stream().map(Entry::tool).toList();
  }

  /**
   * Returns the right to run a tool in a conversation, or nothing if there is no such tool. It is
   * severed when the conversation is closed, or when {@link #refresh} finds the tool changed.
   */
  public Optional<Capability> capability(Conversation conversation, String name) {
    return Optional.ofNullable(entries.get(name)).map(entry -> conversation.use(entry.binding()));
  }

  /**
   * Takes up a changed config or plugin folder; if neither has changed, this costs only a look at
   * the files' dates. A tool that is gone, or differs in more than its description, is revoked. The
   * others keep their capabilities and sessions.
   *
   * @return the names of the tools that were added, removed or changed in any way
   * @throws ConfigException once for each change that is invalid; the tools then stay as they were
   */
  @SuppressWarnings("ReferenceEquality")
  public synchronized Set<String> refresh() {
    String stamp = Stamps.of(file);
    Installed installed = host.refreshPlugins();
    if (closed || (stamp.equals(seenFile) && installed == seenPlugins)) {
      return Set.of();
    }
    seenFile = stamp;
    seenPlugins = installed;
    Map<Tool, Plan> plans = new LinkedHashMap<>();
    for (Tool tool : Config.read(file).tools()) {
      plans.put(tool, installed.binder().bind(tool));
    }
    return replace(plans);
  }

  private Set<String> replace(Map<Tool, Plan> plans) {
    Map<String, Entry> stale = new HashMap<>(entries);
    Map<String, Entry> next = new LinkedHashMap<>();
    Set<String> changed = new TreeSet<>();
    plans.forEach(
        (tool, plan) -> {
          Entry old = stale.get(tool.name());
          if (old != null && old.binding().plan().sameAs(plan)) {
            stale.remove(tool.name());
            next.put(tool.name(), new Entry(tool, old.binding()));
            if (!old.tool().description().equals(tool.description())) {
              changed.add(tool.name());
            }
          } else {
            next.put(tool.name(), new Entry(tool, membrane.bind(plan)));
            changed.add(tool.name());
          }
        });
    entries = next;
    changed.addAll(stale.keySet());
    stale.values().forEach(entry -> entry.binding().revoke("the tool was changed or removed"));
    return Collections.unmodifiableSet(changed);
  }

  /** Revokes every tool. */
  @Override
  public synchronized void close() {
    closed = true;
    replace(Map.of());
  }
}
