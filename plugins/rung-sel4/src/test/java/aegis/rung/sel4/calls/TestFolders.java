package aegis.rung.sel4.calls;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Creates sample folders on the host, and reads them back for comparison. */
final class TestFolders {
  private TestFolders() {}

  /** Makes a folder with a file {@code a}, and a folder {@code b} that holds another. */
  static Path sample(Path folder) throws IOException {
    Files.writeString(Files.createDirectories(folder.resolve("b")).resolve("a"), "inner");
    Files.writeString(folder.resolve("a"), "outer");
    return folder;
  }

  static Map<String, String> contents(Path folder) throws IOException {
    Map<String, String> contents = new TreeMap<>();
    try (Stream<Path> walk = Files.walk(folder)) {
      for (Path path : walk.toList()) {
        contents.put(
            folder.relativize(path).toString(),
            Files.isSymbolicLink(path)
                ? "a link to " + Files.readSymbolicLink(path)
                : Files.isDirectory(path) ? "a folder" : Files.readString(path));
      }
    }
    return contents;
  }
}
