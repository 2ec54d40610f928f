package aegis.host;

import aegis.host.capability.Membrane;
import aegis.host.environment.StateFolder;
import aegis.host.environment.SystemAccess;
import aegis.host.plugin.DependencyPlugins;
import aegis.host.plugin.LoadedPlugin;
import aegis.host.plugin.LoadedRung;
import aegis.host.plugin.PluginFolder;
import aegis.host.resolve.LatestSystemFiles;
import aegis.host.resolve.SystemFiles;
import aegis.host.resolve.ToolResolver;
import aegis.host.rung.RungRegistry;
import aegis.host.rung.RungServices;
import aegis.spi.ImageStore;
import aegis.spi.secrets.SecretInterceptor;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A host's plugins, from when they are loaded until their jars go or the host closes. */
final class InstalledPlugins {
  /**
   * Where a host's rungs come from, and what no tool may change.
   *
   * @param given the rungs that the application made itself, and so shuts down itself
   */
  record Sources(
      List<Path> folders,
      List<LoadedRung> given,
      StateFolder state,
      Path imageFolder,
      List<Path> protectedPaths,
      List<Path> credentials,
      SystemAccess system) {}

  /** What is installed at one moment. */
  private record Snapshot(PluginFolder folder, RungRegistry rungs, ToolResolver resolver) {}

  /** A command that has just started need not check its search of the system again. */
  private static final Duration SYSTEM_FILES_AGE = Duration.ofSeconds(1);

  private final Sources sources;
  private final RungServices services;
  private final Membrane membrane;
  private final List<LoadedRung> dependencies;
  private final SystemFiles systemFiles;
  private final LatestSystemFiles latestSystemFiles;
  private final AtomicBoolean closed = new AtomicBoolean();
  private volatile Snapshot current;
  private volatile @Nullable PluginFolder shipped;
  private final ImageStoreLoader images;

  InstalledPlugins(Sources sources, RungServices services, Membrane membrane) {
    this.sources = sources;
    this.services = services;
    this.membrane = membrane;
    systemFiles = new SystemFiles(services.workers()::executeEventually);
    latestSystemFiles = new LatestSystemFiles(systemFiles);
    // The rung for remote servers runs no program, so it does not take the place of the others.
    boolean hasOwnRungs =
        !sources.folders().isEmpty()
            || sources.given().stream().anyMatch(rung -> rung.descriptor().confines());
    dependencies = hasOwnRungs ? List.of() : DependencyPlugins.rungs();
    images = new ImageStoreLoader(sources.imageFolder(), sources.system());
    current = load(null);
  }

  RungRegistry rungs() {
    return current.rungs();
  }

  /** Returns a resolver that sees the system's files as they are now. */
  ToolResolver resolver() {
    return current.resolver().withSystem(latestSystemFiles.get(SYSTEM_FILES_AGE));
  }

  /** Returns one that sees them as at the start, so that an upgrade of them revokes no tool. */
  ToolResolver resolverForReloads() {
    return current.resolver();
  }

  /** Returns a resolver that sees what a host started just now by another process would. */
  ToolResolver resolverFor(Path directory, Map<String, String> variables) {
    return current
        .resolver()
        .forProcess(directory, Map.copyOf(variables), latestSystemFiles.get(Duration.ZERO));
  }

  Optional<ImageStore> images() {
    return images.open(current.folder());
  }

  /** Returns each jar that is in the plugin folder now, with text that changes when it does. */
  Map<Path, String> jarStamps() {
    return PluginFolder.jarsIn(sources.folders());
  }

  /** A jar that is as it was in {@code before} keeps its rungs and their probes. */
  private Snapshot load(@Nullable Snapshot before) {
    List<Path> folders = sources.folders();
    PluginFolder folder = loadJars(jarStamps(), before == null ? null : before.folder());
    List<LoadedRung> others = new ArrayList<>(sources.given());
    others.addAll(dependencies);
    String place = folders.isEmpty() ? DependencyPlugins.PLACE : folders.get(0).toString();
    RungRegistry rungs = new RungRegistry(folder, others, place, services);
    if (before != null) {
      rungs.keepProbesOf(before.rungs());
    }
    List<Path> trusted = new ArrayList<>(List.of(sources.state().root()));
    trusted.addAll(folders);
    trusted.addAll(folder.jars().keySet());
    return new Snapshot(
        folder,
        rungs,
        new ToolResolver(
            rungs,
            systemFiles,
            sources.state().privateFolder(),
            trusted,
            Stream.concat(sources.protectedPaths().stream(), Stream.of(sources.imageFolder()))
                .toList(),
            sources.credentials(),
            sources.system(),
            () -> interceptor(folder),
            () -> images.open(folder)));
  }

  private PluginFolder loadJars(Map<Path, String> jars, @Nullable PluginFolder before) {
    return PluginFolder.load(jars, services.cache(), services.workers(), before);
  }

  private Optional<SecretInterceptor> interceptor(PluginFolder folder) {
    return folder
        .interceptor()
        .or(() -> DependencyPlugins.service(SecretInterceptor.class))
        .or(this::shippedInterceptor);
  }

  /** A distribution has secrets even when its rungs come from another folder than its own. */
  private Optional<SecretInterceptor> shippedInterceptor() {
    PluginFolder loaded = loadJars(DependencyPlugins.shippedSecretsJars(), shipped);
    shipped = loaded;
    return loaded.interceptor();
  }

  /** Loads the jars that are new or changed, and unloads those that have gone. */
  @SuppressWarnings("FutureReturnValueIgnored") // Unloading reports its own failures.
  synchronized void refresh() {
    Snapshot before = current;
    if (closed.get() || before.folder().jars().equals(jarStamps())) {
      return;
    }
    current = load(before);
    Map<Path, String> known = before.rungs().rejected();
    rungs()
        .rejected()
        .forEach(
            (jar, reason) -> {
              if (!reason.equals(known.get(jar))) {
                services.notices().announce(jar + " was rejected: " + reason);
              }
            });
    List<LoadedPlugin> gone = new ArrayList<>(before.folder().plugins());
    gone.removeAll(current.folder().plugins());
    List<LoadedRung> rungs = rungsOf(gone);
    CompletableFuture.allOf(
            rungs.stream()
                .map(rung -> membrane.revokeAllOn(rung.rung()))
                .toArray(CompletableFuture<?>[]::new))
        .thenRunAsync(() -> unload(rungs, gone), services.workers()::executeEventually);
  }

  /** Unloads everything, once. All sandboxes must have been freed. */
  void close() {
    if (!closed.getAndSet(true)) {
      images.close();
      List<LoadedPlugin> plugins = current.folder().plugins();
      List<LoadedRung> rungs = new ArrayList<>(rungsOf(plugins));
      rungs.addAll(dependencies);
      unload(rungs, plugins);
    }
  }

  private static List<LoadedRung> rungsOf(List<LoadedPlugin> plugins) {
    return plugins.stream().flatMap(plugin -> plugin.rungs().stream()).toList();
  }

  private void unload(List<LoadedRung> rungs, List<LoadedPlugin> plugins) {
    for (LoadedRung rung : rungs) {
      try {
        services.workers().callWithTimeout(services.workers().timeouts().toLoad(), rung::shutdown);
      } catch (ExecutionException e) {
        services.notices().announce("shutting down " + rung.origin() + " " + e.getMessage());
      }
    }
    plugins.forEach(LoadedPlugin::close);
  }
}
