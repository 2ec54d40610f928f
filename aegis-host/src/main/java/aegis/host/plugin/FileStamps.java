package aegis.host.plugin;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.concurrent.TimeUnit;

/** Detects that a file has changed, from its metadata alone. */
public final class FileStamps {
  private FileStamps() {}

  /** Returns text that differs once the file has been written, replaced or removed. */
  public static String of(Path file) {
    try {
      BasicFileAttributes found = Files.readAttributes(file, BasicFileAttributes.class);
      return String.join(
          " ",
          file.toString(),
          String.valueOf(found.fileKey()),
          Long.toString(found.size()),
          Long.toString(found.lastModifiedTime().to(TimeUnit.NANOSECONDS)));
    } catch (IOException gone) {
      return file.toString();
    }
  }
}
