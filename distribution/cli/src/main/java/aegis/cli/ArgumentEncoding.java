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
 * Refuses text that reached the JVM damaged. The JVM puts U+FFFD for bytes that are not UTF-8, and
 * a tool would then get another file name than the one that was typed.
 */
final class ArgumentEncoding {
  private static final String FIX = "is not UTF-8, so it cannot be passed on unchanged. ";

  private ArgumentEncoding() {}

  static void requireArguments() throws IOException {
    for (byte[] word : words("cmdline")) {
      if (!Utf8Check.isValid(word)) {
        throw new ConfigException(
            "the argument \"%s\" %sRename the file, or send the bytes on stdin"
                .formatted(new String(word, UTF_8), FIX));
      }
    }
  }

  static void requireVariable(String name) throws IOException {
    for (byte[] word : words("environ")) {
      if (!Utf8Check.isValid(word) && new String(word, UTF_8).startsWith(name + "=")) {
        throw new ConfigException("the value of " + name + " " + FIX + "Encode it, as with base64");
      }
    }
  }

  private static List<byte[]> words(String file) throws IOException {
    Path path = Path.of("/proc/self", file);
    // Without /proc this is not Linux, which the host will say.
    byte[] bytes = Files.exists(path) ? Files.readAllBytes(path) : new byte[0];
    List<byte[]> words = new ArrayList<>();
    int start = 0;
    for (int end = 0; end < bytes.length; end++) {
      if (bytes[end] == 0) {
        words.add(Arrays.copyOfRange(bytes, start, end));
        start = end + 1;
      }
    }
    return words;
  }
}
