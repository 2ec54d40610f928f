package aegis.host.plugin;

import aegis.host.config.ConfigException;
import aegis.spi.Rung;
import java.net.URI;
import java.nio.file.Path;
import java.security.CodeSource;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.ServiceConfigurationError;
import java.util.ServiceLoader;
import org.slf4j.LoggerFactory;

/** The plugins among the application's own dependencies, on its class path or its module path. */
public final class DependencyPlugins {
  /** Where such rungs belong, to follow "Put its jar in". */
  public static final String PLACE =
      "the application's dependencies (as dev.aegis:aegis-rung-NAME), or in a folder named by"
          + " AEGIS_PLUGINS";

  private DependencyPlugins() {}

  /**
   * Creates all the rungs.
   *
   * @throws ConfigException if one is broken, which is a fault of the application's build
   */
  public static List<LoadedRung> rungs() {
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

  /** Creates a service such as the mechanism behind secrets, if it is there with its libraries. */
  public static <T> Optional<T> service(Class<T> type) {
    try {
      return ServiceLoader.load(type, Rung.class.getClassLoader()).findFirst();
    } catch (ServiceConfigurationError | LinkageError incomplete) {
      LoggerFactory.getLogger(DependencyPlugins.class).debug("{} did not load", type, incomplete);
      return Optional.empty();
    }
  }

  /** Returns the secrets plugin of the distribution whose {@code lib/} holds this host, if any. */
  public static Map<Path, String> shippedSecretsJars() {
    CodeSource own = DependencyPlugins.class.getProtectionDomain().getCodeSource();
    if (own == null
        || own.getLocation() == null
        || !own.getLocation().getProtocol().equals("file")) {
      return Map.of();
    }
    Path folder =
        Path.of(URI.create(own.getLocation().toString())).resolve("../../plugins").normalize();
    Map<Path, String> jars = PluginFolder.jarsIn(List.of(folder));
    jars.keySet().removeIf(jar -> !jar.endsWith("aegis-secrets-" + ApiVersion.current() + ".jar"));
    return jars;
  }
}
