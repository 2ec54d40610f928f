package aegis.workspace.files;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.file.Path;

/**
 * A path as Linux has it: bytes, which need not be text. Each character of {@code bytes} stands for
 * one byte.
 */
public record RawPath(String bytes) {
  public static RawPath of(Path path) {
    return new RawPath(new String(path.toString().getBytes(UTF_8), ISO_8859_1));
  }

  /** Takes a relative path in the same form, which may be empty. */
  public RawPath resolve(String relative) {
    return relative.isEmpty() ? this : new RawPath(bytes + "/" + relative);
  }

  public RawPath parent() {
    return new RawPath(bytes.substring(0, bytes.lastIndexOf('/')));
  }

  /** Returns the path as text, with U+FFFD for bytes that are not UTF-8. */
  @Override
  public String toString() {
    return new String(bytes.getBytes(ISO_8859_1), UTF_8);
  }
}
