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
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** One jar that has passed its checks: its class loader, and what it provides. */
public final class LoadedPlugin {
  private final PluginJar jar;
  private final List<LoadedPlugin> dependencies;
  private final PluginLinker linker;
  private final Workers workers;
  private @Nullable Linked linked;
  private List<LoadedRung> rungs = List.of();
  private @Nullable SecretInterceptor interceptor;

  LoadedPlugin(
      PluginJar jar, List<LoadedPlugin> dependencies, PluginLinker linker, Workers workers) {
    this.jar = jar;
    this.dependencies = dependencies;
    this.linker = linker;
    this.workers = workers;
  }

  PluginJar jar() {
    return jar;
  }

  public List<LoadedRung> rungs() {
    return rungs;
  }

  /**
   * Links the jar and creates its rungs. A jar that provides only secrets or images is left until a
   * tool needs it, since its libraries are large.
   *
   * @param files the jar, and then all that it depends on
   */
  void start(List<Path> files) throws PluginException {
    if ((jar.listsInterceptor() || jar.listsImageStore()) && !jar.listsRungs()) {
      return;
    }
    Linked own = link();
    rungs =
        create(
            "its rungs",
            () -> own.create(Rung.class).stream().map(r -> LoadedRung.of(r, files)).toList());
    if (rungs.isEmpty() && jar.listsRungs()) {
      throw new PluginException(
          "it lists rungs in META-INF/services, but provides none. In module-info.java, write:"
              + " provides aegis.spi.Rung with YOUR_CLASS");
    }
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
    if (linked != null && linked.loader() instanceof URLClassLoader loader) {
      try {
        loader.close();
      } catch (IOException e) {
        LoggerFactory.getLogger(LoadedPlugin.class).debug("{} did not close", jar.file(), e);
      }
    }
  }
}
