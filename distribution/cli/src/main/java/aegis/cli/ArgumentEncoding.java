package aegis.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import aegis.host.config.ConfigException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * Refuses arguments and variables that are not UTF-8. The JVM replaces such bytes with U+FFFD, so a
 * tool would get a different file name from the one that was typed.
 */
final class ArgumentEncoding {
  private static final String NOT_UTF8 = "is not UTF-8, so it cannot be passed on unchanged. ";

  private ArgumentEncoding() {}

  static void requireArguments() throws IOException {
    for (byte[] entry : entries("cmdline")) {
      if (!Utf8Check.isValid(entry)) {
        throw new ConfigException(
            "the argument \"%s\" %sRename the file, or send the bytes on stdin"
                .formatted(new String(entry, UTF_8), NOT_UTF8));
      }
    }
  }

  static void requireVariable(String name) throws IOException {
    for (byte[] entry : entries("environ")) {
      if (!Utf8Check.isValid(entry) && new String(entry, UTF_8).startsWith(name + "=")) {
        throw new ConfigException(
            "the value of " + name + " " + NOT_UTF8 + "Encode it, as with base64");
      }
    }
  }

  private static List<byte[]> entries(String file) throws IOException {
    Path path = Path.of("/proc/self", file);
    // If /proc is missing, this is not Linux, and the host reports that later.
    byte[] bytes = Files.exists(path) ? Files.readAllBytes(path) : new byte[0];
    List<byte[]> entries = new ArrayList<>();
    int start = 0;
    for (int end = 0; end < bytes.length; end++) {
      if (bytes[end] == 0) {
        entries.add(Arrays.copyOfRange(bytes, start, end));
        start = end + 1;
      }
    }
    return entries;
  }
}
