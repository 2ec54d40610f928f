package aegis.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;

import aegis.e2e.fixture.Distribution;
import aegis.spi.Rung;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.jar.Attributes;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;

/** Packs plugin jars for tests. */
final class PluginJars {
  private PluginJars() {}

  /** Writes a jar with a rung's classes, nested ones included. */
  static void withRung(Path file, Class<? extends Rung> rung) throws IOException {
    try (JarOutputStream jar = open(file, Map.of())) {
      jar.putNextEntry(new JarEntry("META-INF/services/" + Rung.class.getName()));
      jar.write(rung.getName().getBytes(UTF_8));
      for (Class<?> type : rung.getNestMembers()) {
        String name = type.getName().replace('.', '/') + ".class";
        jar.putNextEntry(new JarEntry(name));
        try (InputStream in = rung.getResourceAsStream("/" + name)) {
          in.transferTo(jar);
        }
      }
    }
  }

  /** Writes a jar that has only a manifest, with this line in it. */
  static void withAttribute(Path file, String name, String value) throws IOException {
    open(file, Map.of(name, value)).close();
  }

  private static JarOutputStream open(Path file, Map<String, String> more) throws IOException {
    Manifest manifest = new Manifest();
    Attributes main = manifest.getMainAttributes();
    main.putValue("Manifest-Version", "1.0");
    main.putValue("Plugin-Id", file.getFileName().toString().replace(".jar", ""));
    main.putValue("Plugin-Version", "1.0.0");
    main.putValue("Plugin-Requires", ">=" + Distribution.VERSION);
    more.forEach(main::putValue);
    return new JarOutputStream(Files.newOutputStream(file), manifest);
  }
}
