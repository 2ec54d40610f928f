package aegis.mcp.files;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.concurrent.TimeUnit;

/**
 * Enough about a file to tell that it has changed.
 *
 * @param identity differs once another file has taken the name
 */
public record FileVersion(String identity, long size, long modified) {
  public static FileVersion of(Path file) {
    try {
      BasicFileAttributes facts = Files.readAttributes(file, BasicFileAttributes.class);
      return new FileVersion(
          String.valueOf(facts.fileKey()),
          facts.size(),
          facts.lastModifiedTime().to(TimeUnit.NANOSECONDS));
    } catch (IOException absent) {
      return new FileVersion("", 0, 0);
    }
  }
}
