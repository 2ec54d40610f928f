package aegis.host.plugin;

import aegis.host.plugin.PluginLinker.Linked;
import aegis.host.thread.Workers;
import aegis.spi.ImageStore;
import aegis.spi.Rung;
import aegis.spi.secrets.SecretInterceptor;
import java.io.IOException;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One jar that has passed its checks: its class loader, and what it provides. */
public final class LoadedPlugin {
  private static final Logger LOG = LoggerFactory.getLogger(LoadedPlugin.class);

  private final PluginJar jar;
  private final String stamp;
  private final List<Path> files;
  private final List<LoadedPlugin> dependencies;
  private final PluginLinker linker;
  private final Workers workers;
  private @Nullable Linked linked;
  private volatile @Nullable List<LoadedRung> rungs;
  private volatile @Nullable PluginException failure;
  private boolean closed;
  private @Nullable SecretInterceptor interceptor;

  /** {@code files} are the jar, and then all that it depends on. */
  LoadedPlugin(
      PluginJar jar,
      String stamp,
      List<Path> files,
      List<LoadedPlugin> dependencies,
      PluginLinker linker,
      Workers workers) {
    this.jar = jar;
    this.stamp = stamp;
    this.files = files;
    this.dependencies = dependencies;
    this.linker = linker;
    this.workers = workers;
  }

  PluginJar jar() {
    return jar;
  }

  /** Returns the rungs that have been created so far. */
  public List<LoadedRung> rungs() {
    return Objects.requireNonNullElse(rungs, List.of());
  }

  /** Returns why the jar did not start, if it was tried. */
  Optional<PluginException> failure() {
    return Optional.ofNullable(failure);
  }

  /** Links the jar and creates its rungs, unless that has been tried. Tells whether it worked. */
  synchronized boolean start() {
    if (rungs == null && failure == null) {
      try {
        rungs = createRungs();
        LOG.debug("Loaded {} with {} rungs", jar.file(), rungs().size());
      } catch (PluginException e) {
        LOG.debug("Rejected {}", jar.file(), e);
        failure = e;
      }
    }
    return failure == null;
  }

  private List<LoadedRung> createRungs() throws PluginException {
    if (jar.listsRungs() && ClassPathPlugins.holdsAll(files)) {
      return checked(() -> ClassPathPlugins.create(jar.file()));
    }
    for (LoadedPlugin dependency : dependencies) {
      if (!dependency.start()) {
        throw PluginException.needsRejected(dependency.jar.id());
      }
    }
    if (jar.hasOnlyServices()) {
      return List.of();
    }
    Linked own = link();
    return checked(() -> own.create(Rung.class));
  }

  private List<LoadedRung> checked(Callable<List<Rung>> factory) throws PluginException {
    List<LoadedRung> created =
        create(
            "its rungs", () -> factory.call().stream().map(r -> LoadedRung.of(r, files)).toList());
    if (created.isEmpty() && jar.listsRungs()) {
      throw new PluginException(
          "it lists rungs in META-INF/services, but provides none. In module-info.java, write:"
              + " provides aegis.spi.Rung with YOUR_CLASS");
    }
    Set<String> names = new TreeSet<>();
    created.forEach(rung -> names.add(rung.descriptor().name()));
    if (!jar.rungNames().orElse(names).equals(names)) {
      throw new PluginException(
          "its Plugin-Rungs does not name the rungs that it provides. In its manifest, write:"
              + " Plugin-Rungs: "
              + String.join(", ", names));
    }
    return created;
  }

  synchronized SecretInterceptor interceptor() throws PluginException {
    if (interceptor == null) {
      Linked own = link();
      interceptor = create("its interceptor", () -> own.create(SecretInterceptor.class).get(0));
    }
    return interceptor;
  }

  ImageStore.Provider imageStore() throws PluginException {
    Linked own = link();
    return create("its image store", () -> own.create(ImageStore.Provider.class).get(0));
  }

  private synchronized Linked link() throws PluginException {
    if (linked == null) {
      if (closed || !stamp.equals(FileStamps.of(jar.file()))) {
        throw new PluginException(
            "it was changed or removed after this host had read it. Start Aegis again");
      }
      List<Linked> needed = new ArrayList<>();
      for (LoadedPlugin dependency : dependencies) {
        needed.add(dependency.link());
      }
      linked = linker.link(jar, needed);
    }
    return linked;
  }

  private <T> T create(String what, Callable<T> pluginCode) throws PluginException {
    try {
      return workers.callWithTimeout(workers.timeouts().toLoad(), pluginCode);
    } catch (ExecutionException e) {
      throw new PluginException(
          "creating " + what + " " + e.getMessage() + ". Rebuild or remove it", e);
    }
  }

  /** Closes the jar's files. A module layer cannot be closed: the garbage collector frees it. */
  public synchronized void close() {
    closed = true;
    if (linked != null && linked.loader() instanceof URLClassLoader loader) {
      try {
        loader.close();
      } catch (IOException e) {
        LOG.debug("{} did not close", jar.file(), e);
      }
    }
  }
}
