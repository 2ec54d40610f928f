package aegis.host.plugin;

import aegis.spi.Rung;
import java.io.IOException;
import java.lang.module.ModuleDescriptor;
import java.lang.module.ModuleFinder;
import java.lang.module.ModuleReader;
import java.lang.module.ModuleReference;
import java.util.Optional;
import java.util.Set;

/**
 * The parent of every plugin's class loader: it exposes the JDK and the API, and hides the host.
 */
final class ApiClassLoader extends ClassLoader {
  static final String MODULE = "aegis.api";
  private static final Set<String> PACKAGES = Set.of("aegis.api", "aegis.spi", "aegis.spi.secrets");

  static {
    registerAsParallelCapable();
  }

  ApiClassLoader() {
    super("aegis-api", getPlatformClassLoader());
  }

  @Override
  protected Class<?> findClass(String name) throws ClassNotFoundException {
    if (!PACKAGES.contains(name.substring(0, Math.max(0, name.lastIndexOf('.'))))) {
      throw new ClassNotFoundException(name);
    }
    return Class.forName(name, false, Rung.class.getClassLoader());
  }

  /**
   * Returns a layer that holds the API's module. On the class path there is none, so this defines
   * an empty one in its place, whose classes this loader fetches from the host's.
   */
  ModuleLayer layer() {
    ModuleLayer real = Rung.class.getModule().getLayer();
    if (real != null) {
      return real;
    }
    ModuleDescriptor.Builder standIn = ModuleDescriptor.newModule(MODULE);
    PACKAGES.forEach(standIn::exports);
    ModuleReference reference =
        new ModuleReference(standIn.build(), null) {
          @Override
          public ModuleReader open() throws IOException {
            throw new IOException("the stand-in for aegis.api has no content");
          }
        };
    ModuleFinder finder =
        new ModuleFinder() {
          @Override
          public Optional<ModuleReference> find(String name) {
            return name.equals(MODULE) ? Optional.of(reference) : Optional.empty();
          }

          @Override
          public Set<ModuleReference> findAll() {
            return Set.of(reference);
          }
        };
    ModuleLayer boot = ModuleLayer.boot();
    return boot.defineModules(
        boot.configuration().resolve(finder, ModuleFinder.of(), Set.of(MODULE)), name -> this);
  }
}
