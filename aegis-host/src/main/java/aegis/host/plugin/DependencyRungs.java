package aegis.host.plugin;

import aegis.host.config.ConfigException;
import aegis.spi.Rung;
import java.util.List;
import java.util.ServiceConfigurationError;
import java.util.ServiceLoader;

/** The rungs among the application's own dependencies, on its class path or its module path. */
public final class DependencyRungs {
  /** Where such rungs belong, to follow "Put its jar in". */
  public static final String PLACE =
      "the application's dependencies (as dev.aegis:aegis-rung-NAME), or in a folder named by"
          + " AEGIS_PLUGINS";

  private DependencyRungs() {}

  /**
   * Creates them all.
   *
   * @throws ConfigException if one is broken, which is a fault of the application's build
   */
  public static List<LoadedRung> find() {
    try {
      // Not the context's loader: a pool's thread in a fat jar has one that sees no nested jar.
      return ServiceLoader.load(Rung.class, Rung.class.getClassLoader()).stream()
          .map(provider -> LoadedRung.of(provider.get(), List.of()))
          .toList();
    } catch (ServiceConfigurationError | LinkageError | RuntimeException e) {
      throw new ConfigException(
          "a rung among the application's dependencies cannot be loaded (%s). Remove it, or take all of Aegis's jars from one release by importing dev.aegis:aegis-bom"
              .formatted(e.getCause() == null ? e : e + ": " + e.getCause()),
          e);
    }
  }
}
