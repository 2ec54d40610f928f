package aegis.host.config;

import com.fasterxml.jackson.core.ErrorReportConfiguration;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamWriteConstraints;
import com.fasterxml.jackson.core.io.ContentReference;
import com.fasterxml.jackson.core.io.IOContext;
import com.fasterxml.jackson.core.json.ByteSourceJsonBootstrapper;
import com.fasterxml.jackson.core.util.BufferRecycler;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.Charset;
import java.util.stream.Stream;

/** Turns a config's bytes into nodes, whatever their encoding and line ends. */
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

  /** Windows PowerShell and Notepad write UTF-16. Jackson knows how to recognize it. */
  private static Charset charsetOf(byte[] bytes) {
    IOContext context =
        new IOContext(
            StreamReadConstraints.defaults(),
            StreamWriteConstraints.defaults(),
            ErrorReportConfiguration.defaults(),
            new BufferRecycler(),
            ContentReference.unknown(),
            false);
    try {
      return Charset.forName(
          new ByteSourceJsonBootstrapper(context, bytes, 0, bytes.length)
              .detectEncoding()
              .getJavaName());
    } catch (IOException e) {
      throw new ConfigLineException(1, "this is not text. Save the file as UTF-8");
    }
  }
}
