package aegis.host.network;

import aegis.host.intercept.Interceptor;
import java.io.IOException;
import java.net.URISyntaxException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.CodeSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.ServiceLoader;
import org.jspecify.annotations.Nullable;

/**
 * Finds the module that handles secrets: among the application's own, or else in the folder {@code
 * secrets} beside the host's jar, where it costs a JVM nothing until it is needed.
 */
public final class Interceptors {
  private static @Nullable Interceptor found;

  private Interceptors() {}

  public static synchronized Optional<Interceptor> find() {
    if (found == null) {
      found = in(Interceptors.class.getClassLoader()).or(Interceptors::beside).orElse(null);
    }
    return Optional.ofNullable(found);
  }

  private static Optional<Interceptor> in(ClassLoader loader) {
    return ServiceLoader.load(Interceptor.class, loader).findFirst();
  }

  private static Optional<Interceptor> beside() {
    CodeSource own = Interceptors.class.getProtectionDomain().getCodeSource();
    if (own == null
        || own.getLocation() == null
        || !own.getLocation().getProtocol().equals("file")) {
      return Optional.empty();
    }
    List<URL> jars = new ArrayList<>();
    try (DirectoryStream<Path> files =
        Files.newDirectoryStream(
            Path.of(own.getLocation().toURI()).resolveSibling("secrets"), "*.jar")) {
      for (Path file : files) {
        jars.add(file.toUri().toURL());
      }
    } catch (IOException | URISyntaxException absent) {
      return Optional.empty();
    }
    ClassLoader loader =
        new URLClassLoader(
            "secrets", jars.toArray(URL[]::new), Interceptors.class.getClassLoader());
    Interceptor.class.getModule().addExports("aegis.host.intercept", loader.getUnnamedModule());
    return in(loader);
  }
}
