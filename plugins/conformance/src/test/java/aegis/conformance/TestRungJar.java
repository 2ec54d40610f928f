package aegis.conformance;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import java.util.stream.Stream;

/** Packs rungs from the test classes as plugin jars, for the real host to load. */
final class TestRungJar {
  private TestRungJar() {}

  /** Returns the folder, which then holds a jar with the template's rung and its variants. */
  static Path in(Path folder) {
    Manifest manifest = new Manifest();
    Map.of("Manifest-Version", "1.0", "Plugin-Id", "rungs", "Plugin-Version", "1.0.0")
        .forEach(manifest.getMainAttributes()::putValue);
    Path classes = Path.of("target/test-classes");
    try (JarOutputStream jar =
            new JarOutputStream(Files.newOutputStream(folder.resolve("rungs.jar")), manifest);
        Stream<Path> files = Files.walk(classes)) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        jar.putNextEntry(new JarEntry(classes.relativize(file).toString()));
        Files.copy(file, jar);
      }
      jar.putNextEntry(new JarEntry("META-INF/services/aegis.spi.Rung"));
      jar.write(
          "aegis.template.BubblewrapRung\naegis.conformance.LeakyRung\naegis.conformance.BareRung"
              .getBytes(UTF_8));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return folder;
  }
}
