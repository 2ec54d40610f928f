package aegis.host;

import aegis.host.environment.SystemAccess;
import aegis.host.plugin.DependencyRungs;
import aegis.host.plugin.LoadedRung;
import aegis.host.plugin.PluginFolder;
import aegis.host.resolve.ToolResolver;
import aegis.host.rung.RungRegistry;
import aegis.host.rung.RungServices;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The plugins and rungs of a host at one moment, and the binder that chooses among them. */
record InstalledPlugins(PluginFolder plugins, RungRegistry rungs, ToolResolver binder) {
  /** Where a host's rungs come from, and what no tool may change. */
  record Sources(
      List<Path> folders,
      List<LoadedRung> given,
      Path state,
      List<Path> guarded,
      SystemAccess outside) {}

  /** Loads the folders. A jar that is as it was in {@code before} keeps its rungs and probes. */
  static InstalledPlugins load(
      Sources sources, RungServices loan, @Nullable InstalledPlugins before) {
    List<Path> folders = sources.folders();
    PluginFolder plugins =
        PluginFolder.load(
            folders, loan.cache(), loan.workers(), before == null ? null : before.plugins());
    List<LoadedRung> loaded = new ArrayList<>(plugins.rungs());
    loaded.addAll(sources.given());
    if (folders.isEmpty() && loaded.isEmpty()) {
      loaded.addAll(DependencyRungs.find());
    }
    String source = folders.isEmpty() ? DependencyRungs.PLACE : folders.get(0).toString();
    RungRegistry rungs = new RungRegistry(loaded, plugins.rejected(), source, loan);
    if (before != null) {
      rungs.keepProbesOf(before.rungs());
    }
    List<Path> trusted = new ArrayList<>(List.of(sources.state()));
    trusted.addAll(folders);
    trusted.addAll(plugins.files());
    return new InstalledPlugins(
        plugins, rungs, new ToolResolver(rungs, trusted, sources.guarded(), sources.outside()));
  }
}
