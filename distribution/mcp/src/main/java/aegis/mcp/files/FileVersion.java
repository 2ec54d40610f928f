package aegis.mcp.files;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/**
 * The attributes of a file that show whether it has changed.
 *
 * @param identity changes when the file is replaced by another
 * @param changed the time of the last change to its content, owner or mode
 */
public record FileVersion(String identity, long size, long changed) {
  public static FileVersion of(Path file) {
    try {
      Map<String, Object> attributes = Files.readAttributes(file, "unix:fileKey,size,ctime");
      return new FileVersion(
          String.valueOf(attributes.get("fileKey")),
          (Long) requireNonNull(attributes.get("size")),
          ((FileTime) requireNonNull(attributes.get("ctime"))).to(TimeUnit.NANOSECONDS));
    } catch (IOException absent) {
      return new FileVersion("", 0, 0);
    }
  }
}
