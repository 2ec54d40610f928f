package aegis.cli;

import static java.util.Objects.requireNonNull;

import aegis.host.config.ConfigException;
import java.io.IOException;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Copies a distribution, with only the given plugins. */
final class DistributionCopier {
  /** The launcher comes last, so that an incomplete copy cannot be started. */
  private static final List<String> PARTS = List.of("LICENSE", "share", "lib", "libexec", "bin");

  private DistributionCopier() {}

  static void write(Path home, Collection<Path> plugins, Path target) {
    try {
      requireEmpty(target);
      Map<Path, Path> copies = new LinkedHashMap<>();
      plugins.forEach(jar -> copies.put(target.resolve("plugins").resolve(jar.getFileName()), jar));
      for (String part : PARTS) {
        for (Path file : filesIn(home.resolve(part))) {
          copies.put(target.resolve(home.relativize(file)), file);
        }
      }
      for (Map.Entry<Path, Path> copy : copies.entrySet()) {
        Files.createDirectories(requireNonNull(copy.getKey().getParent()));
        Files.copy(copy.getValue(), copy.getKey());
      }
    } catch (IOException e) {
      throw new ConfigException(
          "the bundle cannot be written to "
              + target
              + " ("
              + e
              + "). Name a folder that you can write to",
          e);
    }
  }

  private static void requireEmpty(Path target) throws IOException {
    if (!Files.exists(target, LinkOption.NOFOLLOW_LINKS)) {
      return;
    }
    if (Files.isDirectory(target)) {
      try (Stream<Path> entries = Files.list(target)) {
        if (entries.findAny().isEmpty()) {
          return;
        }
      }
    }
    throw new ConfigException(
        target + " exists, and is not an empty folder. Remove it, or name another");
  }

  private static List<Path> filesIn(Path part) throws IOException {
    if (!Files.exists(part)) {
      return List.of();
    }
    try (Stream<Path> files = Files.walk(part, FileVisitOption.FOLLOW_LINKS)) {
      return files.filter(Files::isRegularFile).toList();
    }
  }
}
