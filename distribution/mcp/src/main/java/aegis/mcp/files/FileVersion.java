package aegis.mcp.files;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.concurrent.TimeUnit;

/**
 * The attributes of a file that show whether it has changed.
 *
 * @param identity changes when the file is replaced by another
 */
public record FileVersion(String identity, long size, long modified) {
  public static FileVersion of(Path file) {
    try {
      BasicFileAttributes attributes = Files.readAttributes(file, BasicFileAttributes.class);
      return new FileVersion(
          String.valueOf(attributes.fileKey()),
          attributes.size(),
          attributes.lastModifiedTime().to(TimeUnit.NANOSECONDS));
    } catch (IOException absent) {
      return new FileVersion("", 0, 0);
    }
  }
}
