package aegis.host.plugin;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;

/** The version of the API that this host offers. A class path has no module version to ask. */
public final class ApiVersion {
  private ApiVersion() {}

  public static String current() {
    // Asking the class would first search each module of the JDK.
    Module own = ApiVersion.class.getModule();
    try (InputStream in =
        requireNonNull(own.getResourceAsStream("aegis/host/plugin/version.txt"))) {
      return new String(in.readAllBytes(), UTF_8).strip();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
