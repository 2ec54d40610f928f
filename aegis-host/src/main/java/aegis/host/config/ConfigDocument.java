package aegis.host.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.stream.Stream;

/** Turns a config's bytes into nodes, however an editor saved them. */
final class ConfigDocument {
  static final int MAX_BYTES = 1 << 20;

  private ConfigDocument() {}

  static ConfigNode parse(byte[] bytes, boolean namedJson) {
    ConfigNode root = read(bytes, namedJson);
    ExpandedSize.check(root, Runtime.getRuntime().maxMemory());
    return root;
  }

  private static ConfigNode read(byte[] bytes, boolean namedJson) {
    if (bytes.length > MAX_BYTES) {
      throw new ConfigLineException(1, "the config is larger than 1 MiB. Split it into several");
    }
    String text = decode(bytes).replace("\r\n", "\n").replace('\r', '\n');
    if (text.stripLeading().startsWith("```")) {
      throw new ConfigLineException(
          1, "the config is inside a Markdown fence. Remove the ``` lines");
    }
    if (!namedJson && Stream.of("{", "//", "/*").noneMatch(text.stripLeading()::startsWith)) {
      return YamlReader.read(text);
    }
    // YAML has no tab indentation and no // comments, so what looks like JSON is tried as JSON.
    try {
      return JsonReader.read(text);
    } catch (ConfigLineException notJson) {
      if (namedJson) {
        throw notJson;
      }
      return YamlReader.read(text);
    }
  }

  private static String decode(byte[] bytes) {
    Charset charset = charsetOf(bytes);
    CharBuffer text = CharBuffer.allocate(bytes.length);
    boolean malformed = charset.newDecoder().decode(ByteBuffer.wrap(bytes), text, true).isError();
    String decoded = text.flip().toString();
    if (malformed) {
      throw new ConfigLineException(
          1 + (int) decoded.chars().filter(c -> c == '\n').count(),
          "this line is not valid " + charset + ". Save the file as UTF-8");
    }
    return decoded.startsWith("\uFEFF") ? decoded.substring(1) : decoded;
  }

  /** Windows PowerShell and Notepad write UTF-16, which its mark or its zero bytes give away. */
  private static Charset charsetOf(byte[] bytes) {
    if (bytes.length < 2) {
      return UTF_8;
    }
    if (bytes[1] == 0 || (bytes[0] == (byte) 0xFF && bytes[1] == (byte) 0xFE)) {
      return StandardCharsets.UTF_16LE;
    }
    if (bytes[0] == 0 || (bytes[0] == (byte) 0xFE && bytes[1] == (byte) 0xFF)) {
      return StandardCharsets.UTF_16BE;
    }
    return UTF_8;
  }
}
