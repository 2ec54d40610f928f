package aegis.host;

import aegis.api.Capability;
import aegis.host.ToolTable.Batch;
import aegis.host.capability.Membrane;
import aegis.host.capability.Revocation;
import aegis.host.config.Config;
import aegis.host.config.ConfigException;
import aegis.host.config.Tool;
import aegis.host.config.User;
import aegis.host.resolve.ToolResolver;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The tools of a config file, kept in step with that file and with the plugin folder. It is the
 * operator's object, and safe for concurrent use.
 */
public final class Toolbox implements AutoCloseable {
  private static final Duration RETRY_INTERVAL = Duration.ofSeconds(1);

  /**
   * What is left of a reload once the authority that it removes is gone.
   *
   * @param writers the tools that were killed because they could have written the config
   */
  private record Reload(
      List<Revocation> revocations,
      Set<String> writers,
      CompletableFuture<?> binding,
      @Nullable ConfigException mistake) {}

  private final InstalledPlugins plugins;
  private final Membrane membrane;
  private final ToolTable table;
  private final WatchedFile file;

  // The monitor guards the file and these fields. It is never held while waiting for a plugin, a
  // tool or the audit log.
  private Map<Path, String> jars = Map.of();
  private CompletableFuture<?> lastBinding = CompletableFuture.completedFuture(null);
  private volatile long nextRetry;
  private int reloadsAwaitingWriters;
  private boolean closed;
  private long revokedNames;
  private volatile Optional<List<User>> users = Optional.empty();

  Toolbox(InstalledPlugins plugins, Membrane membrane, Path file) {
    this.plugins = plugins;
    this.membrane = membrane;
    this.file = new WatchedFile(file);
    table = new ToolTable(membrane);
  }

  /** Reads the file for the first time, when any mistake in its form refuses all of it. */
  synchronized void load() {
    file.look();
    jars = plugins.jarStamps();
    Config config = Config.read(file.path());
    users = config.users();
    table.adopt(config);
    bind(table.rebindAll());
    lastBinding.join();
    table.takeChanges();
  }

  /** Returns the tools that can run, or are being bound, in the file's order. */
  public List<Tool> tools() {
    return table.tools();
  }

  /**
   * Returns the users as {@link Config#users} does, as of the last refresh. When that could only
   * revoke tools, it also only removed users.
   */
  public Optional<List<User>> users() {
    return users;
  }

  /**
   * Returns each tool of the file that is left out, with the cause and the fix. {@link #refresh}
   * tries them again.
   */
  public Map<String, String> problems() {
    return table.problems();
  }

  /**
   * Returns the right to run a tool in a conversation, or nothing if there is no such tool. It is
   * severed when the conversation is closed, or when {@link #refresh} finds the tool changed. This
   * waits only while that very tool is being bound.
   *
   * @throws IllegalArgumentException if the conversation is another host's
   */
  public Optional<Capability> capability(Conversation conversation, String name) {
    return table.awaitBinding(name).map(conversation::capabilityFor);
  }

  /**
   * Takes up a changed config or plugin folder; if neither has changed, this costs only a look at
   * the files' dates. A tool is revoked at once if it is gone, is malformed, differs in more than
   * its description, or has lost its rung's jar. One that can no longer be bound is revoked too,
   * and is among the {@link #problems}. The others keep their capabilities and sessions.
   *
   * <p>Only the thread that finds a change waits until the revoked tools are dead and the changed
   * ones are bound.
   *
   * @return the names of the tools that were added, removed or changed in any way since a refresh
   *     last returned
   * @throws ConfigException once for each change after which the file cannot be parsed; the tools
   *     then stay as they were. Also for a mistake outside the tools, or if the file was replaced
   *     while a tool ran that may write to its folder, which is then killed. In those two cases
   *     tools are revoked, but none is added or changed until the file is.
   */
  public Set<String> refresh() {
    Optional<Reload> reload = revokeWhatChanged();
    reload.ifPresent(this::finish);
    return table.takeChanges();
  }

  /** As {@link #refresh}, but waits for no tool and no probe. Later calls return what they bind. */
  public Set<String> refreshWithoutWaiting() {
    Optional<Reload> reload = revokeWhatChanged();
    if (reload.isPresent()) {
      membrane.host().workers().executeEventually(() -> awaitRevocations(reload.get()));
      if (reload.get().mistake() != null) {
        throw reload.get().mistake();
      }
    }
    return table.takeChanges();
  }

  /**
   * Checks every tool against the machine again, as a reload does, and does not wait. Call it when
   * a file that is hidden from tools, such as a user's token file, may have come or gone.
   */
  public synchronized void recheck() {
    if (!closed) {
      bind(table.rebindAll());
    }
  }

  private synchronized Optional<Reload> revokeWhatChanged() {
    if (closed) {
      return Optional.empty();
    }
    long revoked = membrane.revokedNames();
    if (revoked != revokedNames) {
      revokedNames = revoked;
      table.dropSevered();
    }
    Set<String> writers = table.recentWriters();
    WatchedFile.Change change = file.look();
    if (change == WatchedFile.Change.REPLACED) {
      writers.addAll(table.recentWriters());
    } else {
      writers.clear();
    }
    Set<Path> changedJars = changedJars();
    if (change == WatchedFile.Change.NONE && changedJars.isEmpty()) {
      retryUnbound();
      return Optional.empty();
    }
    List<Revocation> revocations = new ArrayList<>(table.restart(writers));
    reloadsAwaitingWriters += writers.isEmpty() ? 0 : 1;
    table.revokeUsersOf(changedJars);
    ConfigException mistake = change == WatchedFile.Change.NONE ? null : read();
    revocations.addAll(table.takeRevocations());
    bind(table.rebindAll());
    return Optional.of(
        new Reload(
            revocations, writers, lastBinding, writers.isEmpty() ? mistake : untrusted(writers)));
  }

  private Set<Path> changedJars() {
    Map<Path, String> before = jars;
    jars = plugins.jarStamps();
    if (jars.equals(before)) {
      return Set.of();
    }
    Set<Path> changed = new HashSet<>(before.keySet());
    changed.addAll(jars.keySet());
    changed.removeIf(jar -> Objects.equals(before.get(jar), jars.get(jar)));
    return changed;
  }

  /** Applies the file, and returns what kept any of it from being applied. */
  private @Nullable ConfigException read() {
    Config config;
    try {
      config = Config.readLeniently(file.path());
    } catch (ConfigException unparsable) {
      return unparsable;
    }
    if (config.mistake().isEmpty() && reloadsAwaitingWriters == 0) {
      table.adopt(config);
      users = config.users();
    } else {
      table.narrowTo(config);
      Set<User> listed = Set.copyOf(config.users().orElse(List.of()));
      List<User> kept = users.orElse(List.of()).stream().filter(listed::contains).toList();
      users = users.or(config::users).map(any -> kept);
    }
    config.userProblems().forEach(membrane.host().notices()::announce);
    return config.mistake().orElse(null);
  }

  /**
   * The config is read-only in a sandbox by a mount on the file, which the kernel drops when an
   * editor renames another over it. The new file may then be a tool's own work.
   */
  private ConfigException untrusted(Set<String> writers) {
    return new ConfigException(
        "%s was replaced while %s ran and could write to its folder, so nothing new is granted from it. Check the file, then run: touch %1$s"
            .formatted(file.path(), String.join(", ", writers)));
  }

  private void finish(Reload reload) {
    awaitRevocations(reload);
    reload.binding().join();
    if (reload.mistake() != null) {
      throw reload.mistake();
    }
  }

  private void awaitRevocations(Reload reload) {
    reload.revocations().forEach(Revocation::await);
    if (!reload.writers().isEmpty()) {
      rereadAfterWriters().forEach(Revocation::await);
    }
  }

  /** Takes in what the writers did before they died, so that it cannot pass for the operator's. */
  private synchronized List<Revocation> rereadAfterWriters() {
    if (!closed && file.look() != WatchedFile.Change.NONE) {
      // A mistake in it is reported when the file is touched.
      ConfigException unused = read();
      bind(table.rebindAll());
    }
    reloadsAwaitingWriters--;
    return table.takeRevocations();
  }

  private void retryUnbound() {
    if (lastBinding.isDone() && System.nanoTime() - nextRetry >= 0) {
      bind(table.retryUnbound());
    }
  }

  /** Binds in the background. Tools on different rungs do not wait for each other's probes. */
  private void bind(Batch batch) {
    Map<List<String>, List<Tool>> byRungs = new HashMap<>();
    for (Tool tool : batch.tools()) {
      byRungs.computeIfAbsent(tool.rungs(), key -> new ArrayList<>()).add(tool);
    }
    CompletableFuture<?>[] groups =
        byRungs.values().stream()
            .map(
                tools ->
                    CompletableFuture.runAsync(
                        () -> bind(batch, tools), membrane.host().workers()::executeEventually))
            .toArray(CompletableFuture<?>[]::new);
    lastBinding =
        CompletableFuture.allOf(groups)
            .whenComplete(
                (none, failure) -> nextRetry = System.nanoTime() + RETRY_INTERVAL.toNanos());
  }

  private void bind(Batch batch, List<Tool> tools) {
    ToolResolver resolver = null;
    for (Tool tool : tools) {
      try {
        if (resolver == null) {
          plugins.refresh();
          resolver = plugins.resolverForReloads();
        }
        if (table.isCurrent(batch)) {
          table.bound(batch, resolver.resolve(tool));
        }
      } catch (ConfigException e) {
        table.failed(batch, tool, String.valueOf(e.getMessage()));
      } catch (Throwable failure) {
        table.failed(batch, tool, tool + " could not be bound: " + failure);
      }
    }
    table.takeRevocations().forEach(Revocation::await);
  }

  /** Revokes every tool. */
  @Override
  public void close() {
    List<Revocation> revocations;
    synchronized (this) {
      closed = true;
      table.clear();
      revocations = table.takeRevocations();
      file.close();
    }
    revocations.forEach(Revocation::await);
  }
}
