package aegis.workspace;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.OutputStream;

/** Keeps the start and the end of an output of any length, for a model to read. */
final class OutputExcerpt extends OutputStream {
  static final int MAX_BYTES = 32 << 10;

  private static final int HEAD_BYTES = 8 << 10;

  private final byte[] head = new byte[HEAD_BYTES];
  private final byte[] tail = new byte[MAX_BYTES - HEAD_BYTES];
  private long count;

  @Override
  public void write(int value) {
    if (count < head.length) {
      head[(int) count] = (byte) value;
    } else {
      tail[(int) ((count - head.length) % tail.length)] = (byte) value;
    }
    count++;
  }

  @Override
  public void write(byte[] bytes, int offset, int length) {
    for (int index = offset; index < offset + length; index++) {
      write(bytes[index]);
    }
  }

  /** Returns all of the output, or else its two ends around a line that holds this advice. */
  byte[] bytes(String advice) {
    ByteArrayOutputStream kept = new ByteArrayOutputStream();
    kept.write(head, 0, (int) Math.min(count, head.length));
    if (count <= MAX_BYTES) {
      kept.write(tail, 0, (int) Math.max(0, count - head.length));
      return kept.toByteArray();
    }
    kept.writeBytes(
        "\n[aegis: %d bytes are left out here. %s]\n"
            .formatted(count - MAX_BYTES, advice)
            .getBytes(UTF_8));
    int oldest = (int) ((count - head.length) % tail.length);
    kept.write(tail, oldest, tail.length - oldest);
    kept.write(tail, 0, oldest);
    return kept.toByteArray();
  }
}
