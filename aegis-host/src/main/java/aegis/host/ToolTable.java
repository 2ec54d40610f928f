package aegis.host;

import aegis.host.capability.Membrane;
import aegis.host.capability.Revocation;
import aegis.host.capability.ToolBinding;
import aegis.host.config.Config;
import aegis.host.config.Tool;
import aegis.host.resolve.ResolvedTool;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The state of a toolbox: the definitions in force, and the binding or the problem of each. Only
 * {@link #awaitBinding} waits. A method that takes authority away does so at once, and leaves the
 * waiting to whoever calls {@link #takeRevocations}.
 */
final class ToolTable {
  /**
   * A tool on offer.
   *
   * @param binding incomplete while the tool is being bound
   * @param version replaced when the tool counts as changed
   */
  private record Slot(Tool tool, CompletableFuture<Optional<ToolBinding>> binding, Object version) {
    static Slot pending(Tool tool) {
      return new Slot(tool, new CompletableFuture<>(), new Object());
    }

    Optional<ToolBinding> bound() {
      return binding.getNow(Optional.empty());
    }
  }

  /** Tools to bind. The results count only if no later batch has been started. */
  record Batch(long generation, List<Tool> tools, boolean isRetry) {}

  private static final String CHANGED = "the tool was changed or removed";

  private final Membrane membrane;
  private final Map<String, Slot> slots = new HashMap<>();
  private final Map<String, String> problems = new LinkedHashMap<>();
  private final List<Revocation> revocations = new ArrayList<>();
  private Map<String, Tool> definitions = new LinkedHashMap<>();
  private long generation;

  /** The slots as {@link #takeChanges} last saw them, or null if they are still the same. */
  private @Nullable Map<String, Slot> lastReported;

  ToolTable(Membrane membrane) {
    this.membrane = membrane;
  }

  synchronized List<Tool> tools() {
    return definitions.values().stream().filter(tool -> slots.containsKey(tool.name())).toList();
  }

  synchronized Map<String, String> problems() {
    return Collections.unmodifiableMap(new LinkedHashMap<>(problems));
  }

  /** Returns a tool's binding, and waits if that tool is being bound. */
  Optional<ToolBinding> awaitBinding(String name) {
    for (Slot slot = slot(name); slot != null; slot = slot(name)) {
      Optional<ToolBinding> binding = slot.binding().join();
      if (binding.isPresent()) {
        return binding;
      }
    }
    return Optional.empty();
  }

  private synchronized @Nullable Slot slot(String name) {
    return slots.get(name);
  }

  /** Revokes each tool that the config does not define as it is defined now. */
  synchronized void narrowTo(Config config) {
    Map<String, Tool> next = byName(config);
    for (Tool old : List.copyOf(definitions.values())) {
      Tool now = next.get(old.name());
      if (now == null || !ToolDefinitions.areSame(old, now)) {
        definitions.remove(old.name());
        problems.remove(old.name());
        replace(old.name(), null, CHANGED);
      }
    }
    problems
        .keySet()
        .removeIf(name -> !next.containsKey(name) && !config.problems().containsKey(name));
    config.problems().forEach(this::report);
  }

  /** Puts the config's tools in force. The new and the changed ones then wait to be bound. */
  synchronized void adopt(Config config) {
    narrowTo(config);
    Map<String, Tool> next = byName(config);
    for (Tool tool : next.values()) {
      Slot slot = slots.get(tool.name());
      if (slot != null) {
        put(tool.name(), new Slot(tool, slot.binding(), slot.version()));
      } else if (!definitions.containsKey(tool.name())) {
        problems.remove(tool.name());
        // A tool that is vetoed is not listed even while it is being resolved.
        if (!membrane.vetoes(tool)) {
          put(tool.name(), Slot.pending(tool));
        }
      }
    }
    definitions = next;
  }

  private static Map<String, Tool> byName(Config config) {
    Map<String, Tool> tools = new LinkedHashMap<>();
    config.tools().forEach(tool -> tools.put(tool.name(), tool));
    return tools;
  }

  /** Revokes each tool whose rung needs one of these jars. It then waits to be bound again. */
  synchronized void revokeUsersOf(Set<Path> jars) {
    for (Slot slot : List.copyOf(slots.values())) {
      if (slot.bound()
          .filter(bound -> !Collections.disjoint(bound.tool().rung().loaded().jars(), jars))
          .isPresent()) {
        replace(slot.tool().name(), Slot.pending(slot.tool()), "its rung was changed or removed");
      }
    }
  }

  /**
   * Stops offering each tool that the operator has revoked. It is then tried again as others are.
   */
  synchronized void dropSevered() {
    for (Slot slot : List.copyOf(slots.values())) {
      if (slot.bound().filter(bound -> bound.node().severance().isPresent()).isPresent()) {
        problems.put(slot.tool().name(), slot.tool() + " was revoked");
        replace(slot.tool().name(), null, CHANGED);
      }
    }
  }

  /** Revokes these tools, which then wait to be bound again, and takes the revocations. */
  synchronized List<Revocation> restart(Collection<String> names) {
    for (String name : names) {
      Slot slot = slots.get(name);
      if (slot != null) {
        replace(name, new Slot(slot.tool(), new CompletableFuture<>(), slot.version()), CHANGED);
      }
    }
    return takeRevocations();
  }

  /** Revokes every tool for good. */
  synchronized void clear() {
    generation++;
    definitions = new LinkedHashMap<>();
    List.copyOf(slots.keySet()).forEach(name -> replace(name, null, CHANGED));
  }

  /** Returns the tools that may write beside their config, and have run since the last call. */
  synchronized Set<String> recentWriters() {
    Set<String> names = new TreeSet<>();
    slots.forEach(
        (name, slot) ->
            slot.bound()
                .filter(
                    bound -> bound.tool().mayWriteBesideConfig() && bound.node().pollRecentUse())
                .ifPresent(bound -> names.add(name)));
    return names;
  }

  /** Starts a batch of all tools, since files, secrets and rungs may have changed under any. */
  synchronized Batch rebindAll() {
    return new Batch(++generation, List.copyOf(definitions.values()), false);
  }

  /** Returns a batch of the tools that are well formed, but could not be bound. */
  synchronized Batch retryUnbound() {
    List<Tool> unbound =
        problems.keySet().stream().filter(definitions::containsKey).map(definitions::get).toList();
    return new Batch(generation, unbound, true);
  }

  synchronized boolean isCurrent(Batch batch) {
    return batch.generation() == generation;
  }

  /** Takes a tool's new plan. The tool keeps its capabilities if the plan is what it has. */
  synchronized void bound(Batch batch, ResolvedTool resolved) {
    String name = resolved.definition().name();
    Slot slot = slots.get(name);
    if (!isCurrent(batch) || (batch.isRetry() && (slot != null || isRedirectable(resolved)))) {
      return;
    }
    if (slot != null && !slot.binding().isDone()) {
      slot.binding().complete(Optional.of(membrane.bind(resolved)));
    } else if (slot == null || slot.bound().filter(old -> old.tool().sameAs(resolved)).isEmpty()) {
      Slot next = Slot.pending(resolved.definition());
      next.binding().complete(Optional.of(membrane.bind(resolved)));
      replace(name, next, CHANGED);
    }
    problems.remove(name);
    // It may have been revoked while it was being bound.
    if (Optional.ofNullable(slots.get(name))
        .flatMap(Slot::bound)
        .flatMap(now -> now.node().severance())
        .isPresent()) {
      dropSevered();
    }
  }

  /** A tool could make a missing path a link to any file. Only the operator's reload follows it. */
  private boolean isRedirectable(ResolvedTool resolved) {
    List<Path> links = resolved.links();
    return slots.values().stream()
        .flatMap(slot -> slot.bound().stream())
        .anyMatch(other -> links.stream().anyMatch(other.tool()::mayWrite));
  }

  /** Revokes a tool that cannot be bound. */
  synchronized void failed(Batch batch, Tool tool, String problem) {
    if (isCurrent(batch) && !(batch.isRetry() && slots.containsKey(tool.name()))) {
      report(tool.name(), problem);
      replace(tool.name(), null, "the tool can no longer run as configured");
    }
  }

  private void report(String name, String problem) {
    if (!problem.equals(problems.put(name, problem))) {
      membrane.host().notices().announce(problem + ". Until then, \"" + name + "\" is not offered");
    }
  }

  private void replace(String name, @Nullable Slot next, String reason) {
    Slot old = put(name, next);
    if (old != null) {
      old.bound().ifPresent(binding -> revocations.add(binding.revoke(reason)));
      old.binding().complete(Optional.empty());
    }
  }

  private @Nullable Slot put(String name, @Nullable Slot slot) {
    if (lastReported == null) {
      lastReported = new HashMap<>(slots);
    }
    return slot == null ? slots.remove(name) : slots.put(name, slot);
  }

  /** Returns the revocations since the last call. The caller must await each. */
  synchronized List<Revocation> takeRevocations() {
    List<Revocation> taken = List.copyOf(revocations);
    revocations.clear();
    return taken;
  }

  /** Returns the names of the tools that were added, removed or changed since the last call. */
  synchronized Set<String> takeChanges() {
    Map<String, Slot> before = lastReported;
    if (before == null) {
      return Set.of();
    }
    lastReported = null;
    Set<String> changed = new TreeSet<>(before.keySet());
    changed.addAll(slots.keySet());
    changed.removeIf(
        name -> {
          Slot old = before.get(name);
          Slot now = slots.get(name);
          return old != null
              && now != null
              && old.version().equals(now.version())
              && old.tool().description().equals(now.tool().description());
        });
    return Collections.unmodifiableSet(changed);
  }
}
