package aegis.host.plugin;

import static java.nio.charset.StandardCharsets.UTF_8;

import aegis.spi.Rung;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.ZipFile;

/**
 * The shipped plugin jars that {@code bin/aegis} has also put on the class path, because Java
 * archives the lambdas of no other classes. A system property names a folder of links to them.
 */
final class ClassPathPlugins {
  private static final String FOLDER_PROPERTY = "aegis.archived.plugins";

  private ClassPathPlugins() {}

  /** Tells whether all these very files are on the class path. */
  static boolean holdsAll(List<Path> jars) {
    String folder = System.getProperty(FOLDER_PROPERTY);
    if (folder == null) {
      return false;
    }
    try {
      for (Path jar : jars) {
        if (!Files.isSameFile(jar, Path.of(folder).resolve(jar.getFileName()))) {
          return false;
        }
      }
      return true;
    } catch (IOException notThere) {
      return false;
    }
  }

  /** Creates the rungs of such a jar. {@code ServiceLoader} would open every jar to find them. */
  static List<Rung> create(Path file) throws IOException, ReflectiveOperationException {
    List<Rung> rungs = new ArrayList<>();
    try (ZipFile jar = new ZipFile(file.toFile())) {
      byte[] list = jar.getInputStream(jar.getEntry(PluginJar.RUNG_SERVICES)).readAllBytes();
      for (String name : new String(list, UTF_8).strip().split("\n", -1)) {
        rungs.add(
            Class.forName(name.strip()).asSubclass(Rung.class).getConstructor().newInstance());
      }
    }
    return rungs;
  }
}
