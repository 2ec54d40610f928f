package aegis.cli.terminal;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.OutputStream;

/**
 * Escapes the control codes in a stream of UTF-8, even if a character is split across writes. Line
 * breaks and tabs are not escaped, so use it for text whose values are already quoted, such as
 * JSON. Escaping does not change the meaning of JSON.
 */
public final class EscapingOutputStream extends FilterOutputStream {
  private static final int MAX_BUFFERED_BYTES = 8192;

  /** The bytes received so far of a multi-byte character. */
  private final byte[] character = new byte[4];

  private int length;

  /** Wraps a stream, and closes it when this one is closed. */
  public EscapingOutputStream(OutputStream out) {
    super(out);
  }

  @Override
  public void write(int value) throws IOException {
    write(new byte[] {(byte) value}, 0, 1);
  }

  @Override
  public void write(byte[] bytes, int offset, int count) throws IOException {
    ByteArrayOutputStream escaped = new ByteArrayOutputStream();
    int end = offset + count;
    for (int index = offset; index < end; ) {
      int runStart = index;
      while (length == 0 && index < end && isPlain(bytes[index])) {
        index++;
      }
      escaped.write(bytes, runStart, index - runStart);
      if (index < end) {
        add(bytes[index++], escaped);
      }
      if (index == end || escaped.size() > MAX_BUFFERED_BYTES) {
        escaped.writeTo(out);
        escaped.reset();
      }
    }
  }

  private static boolean isPlain(byte value) {
    return (value >= ' ' && value <= '~') || value == '\n' || value == '\t';
  }

  private void add(byte value, ByteArrayOutputStream escaped) {
    boolean continuation = (value & 0xC0) == 0x80;
    if (length > 0 && !continuation) {
      finishCharacter(escaped);
    }
    if (isPlain(value)) {
      escaped.write(value);
      return;
    }
    character[length++] = value;
    int leadingOnes = Integer.numberOfLeadingZeros(~(character[0] << 24));
    if (length >= Math.min(leadingOnes, character.length)) {
      finishCharacter(escaped);
    }
  }

  private void finishCharacter(ByteArrayOutputStream escaped) {
    escaped.writeBytes(
        ControlCodes.escape(new String(character, 0, length, UTF_8)).getBytes(UTF_8));
    length = 0;
  }
}
