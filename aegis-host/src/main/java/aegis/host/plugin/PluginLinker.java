package aegis.host.plugin;

import aegis.host.thread.ContextLoader;
import aegis.spi.Rung;
import aegis.spi.secrets.SecretInterceptor;
import java.io.IOException;
import java.lang.module.Configuration;
import java.lang.module.ModuleFinder;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.ServiceLoader;
import org.jspecify.annotations.Nullable;

/** Gives each jar a module layer of its own, or a class loader if it is not modular. */
final class PluginLinker {
  /** A jar whose classes can be loaded. The layer is null unless the jar is modular. */
  record Linked(PluginJar jar, @Nullable ModuleLayer layer, ClassLoader loader) {
    /** Creates this jar's own providers of a service. That runs the plugin's code. */
    <T> List<T> create(Class<T> service) {
      try (ContextLoader context = new ContextLoader(loader)) {
        ServiceLoader<T> providers =
            layer == null
                ? ServiceLoader.load(service, loader)
                : ServiceLoader.load(layer, service);
        return providers.stream()
            .filter(provider -> provider.type().getClassLoader() == loader)
            .map(ServiceLoader.Provider::get)
            .toList();
      }
    }
  }

  private final ApiClassLoader apiLoader = new ApiClassLoader();
  private @Nullable ModuleLayer apiLayer;
  private final Path cache;

  PluginLinker(Path cache) {
    this.cache = cache;
  }

  Linked link(PluginJar jar, List<Linked> dependencies) throws PluginException {
    try {
      List<Path> paths = jar.paths(cache);
      return jar.isModular()
          ? asLayer(jar, paths, dependencies)
          : asLoader(jar, paths, dependencies);
    } catch (IOException e) {
      throw new PluginException(
          "its libraries cannot be unpacked into " + cache + " (" + e + "). Make room there", e);
    } catch (RuntimeException e) {
      throw new PluginException(
          "its module cannot be loaded: "
              + e.getMessage()
              + (e.getCause() == null ? "" : " (" + e.getCause().getMessage() + ")")
              + ". Rebuild it for Java "
              + Runtime.version().feature()
              + ", with each module it requires in META-INF/lib or Plugin-Dependencies",
          e);
    }
  }

  private synchronized ModuleLayer apiLayer() {
    if (apiLayer == null) {
      apiLayer = apiLoader.layer();
    }
    return apiLayer;
  }

  private Linked asLayer(PluginJar jar, List<Path> paths, List<Linked> dependencies) {
    List<ModuleLayer> parents = new ArrayList<>();
    dependencies.stream().map(Linked::layer).filter(Objects::nonNull).forEach(parents::add);
    parents.add(apiLayer());

    // A nested copy of the API would shadow the host's, and no rung would then be a Rung.
    ModuleFinder finder =
        ModuleFinder.of(
            paths.stream()
                .filter(path -> path.equals(jar.file()) || !isApi(path))
                .toArray(Path[]::new));
    List<String> roots = finder.findAll().stream().map(m -> m.descriptor().name()).toList();
    Configuration configuration =
        Configuration.resolve(
            finder,
            parents.stream().map(ModuleLayer::configuration).toList(),
            ModuleFinder.of(),
            roots);
    ModuleLayer.Controller controller =
        ModuleLayer.defineModulesWithOneLoader(configuration, parents, apiLoader);
    for (Module module : controller.layer().modules()) {
      // On the class path the API's classes are in an unnamed module, which no module reads by
      // default.
      controller.addReads(module, Rung.class.getModule());
      shareNativeAccess(controller, module);
      if (jar.listsInterceptor()) {
        SecretInterceptor.exportTo(module);
      }
    }
    return new Linked(jar, controller.layer(), controller.layer().findLoader(roots.get(0)));
  }

  /** No flag can name a module of a plugin's layer, so it gets native access if the host has it. */
  private static void shareNativeAccess(ModuleLayer.Controller controller, Module module) {
    try {
      if (Runtime.version().feature() >= 22
          && (Boolean)
              Module.class
                  .getMethod("isNativeAccessEnabled")
                  .invoke(PluginLinker.class.getModule())) {
        ModuleLayer.Controller.class
            .getMethod("enableNativeAccess", Module.class)
            .invoke(controller, module);
      }
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException("it cannot be given native access", e);
    }
  }

  private static boolean isApi(Path library) {
    return String.valueOf(library.getFileName()).startsWith("aegis-api-");
  }

  private Linked asLoader(PluginJar jar, List<Path> paths, List<Linked> dependencies)
      throws IOException {
    List<URL> urls = new ArrayList<>();
    for (Path path : paths) {
      urls.add(path.toUri().toURL());
    }
    ClassLoader loader =
        new URLClassLoader(jar.id(), urls.toArray(URL[]::new), apiLoader) {
          @Override
          protected Class<?> findClass(String name) throws ClassNotFoundException {
            try {
              return super.findClass(name);
            } catch (ClassNotFoundException notOwn) {
              for (Linked dependency : dependencies) {
                try {
                  return dependency.loader().loadClass(name);
                } catch (ClassNotFoundException notThere) {
                  notOwn.addSuppressed(notThere);
                }
              }
              throw notOwn;
            }
          }
        };
    return new Linked(jar, null, loader);
  }
}
