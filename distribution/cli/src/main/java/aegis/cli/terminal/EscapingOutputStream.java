package aegis.cli.terminal;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.OutputStream;

/**
 * Escapes the control codes in a stream of UTF-8, however it is cut. Line breaks and tabs pass, so
 * it suits text whose values were quoted already, such as JSON, which keeps its meaning.
 */
public final class EscapingOutputStream extends FilterOutputStream {
  private static final int MAX_BUFFERED_BYTES = 8192;

  /** The first bytes of a character that is not ASCII. */
  private final byte[] character = new byte[4];

  private int length;

  /** Wraps a stream, and closes it when this one is closed. */
  public EscapingOutputStream(OutputStream out) {
    super(out);
  }

  @Override
  public void write(int one) throws IOException {
    write(new byte[] {(byte) one}, 0, 1);
  }

  @Override
  public void write(byte[] bytes, int offset, int count) throws IOException {
    ByteArrayOutputStream shown = new ByteArrayOutputStream();
    int end = offset + count;
    for (int at = offset; at < end; ) {
      int plain = at;
      while (length == 0 && at < end && isPlain(bytes[at])) {
        at++;
      }
      shown.write(bytes, plain, at - plain);
      if (at < end) {
        add(bytes[at++], shown);
      }
      if (at == end || shown.size() > MAX_BUFFERED_BYTES) {
        shown.writeTo(out);
        shown.reset();
      }
    }
  }

  private static boolean isPlain(byte one) {
    return (one >= ' ' && one <= '~') || one == '\n' || one == '\t';
  }

  private void add(byte one, ByteArrayOutputStream shown) {
    boolean continuation = (one & 0xC0) == 0x80;
    if (length > 0 && !continuation) {
      finishCharacter(shown);
    }
    if (isPlain(one)) {
      shown.write(one);
      return;
    }
    character[length++] = one;
    int leadingOnes = Integer.numberOfLeadingZeros(~(character[0] << 24));
    if (length >= Math.min(leadingOnes, character.length)) {
      finishCharacter(shown);
    }
  }

  private void finishCharacter(ByteArrayOutputStream shown) {
    shown.writeBytes(ControlCodes.escape(new String(character, 0, length, UTF_8)).getBytes(UTF_8));
    length = 0;
  }
}
