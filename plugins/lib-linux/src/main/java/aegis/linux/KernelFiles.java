package aegis.linux;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;

/** Reads and writes the small files of {@code /proc} and {@code /sys}. */
public final class KernelFiles {
  private KernelFiles() {}

  /**
   * Returns the text without its last line break, or an empty string if the file cannot be read.
   */
  public static String readOrEmpty(Path file) {
    // Not Files.readString, which starts with one byte: a sysctl gives nothing to a second read.
    try (InputStream in = Files.newInputStream(file)) {
      return new String(in.readAllBytes(), UTF_8).stripTrailing();
    } catch (IOException absent) {
      return "";
    }
  }

  static void write(Path file, Object value) throws IOException {
    try {
      Files.writeString(file, value.toString(), StandardOpenOption.WRITE);
    } catch (IOException e) {
      throw new IOException("cannot write " + value + " to " + file + ": " + e.getMessage(), e);
    }
  }
}
