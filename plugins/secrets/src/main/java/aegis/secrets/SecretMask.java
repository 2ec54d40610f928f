package aegis.secrets;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;

/**
 * Replaces secrets with asterisks in a stream, however it is split into chunks. The length stays
 * the same.
 */
final class SecretMask {
  private final SecretEncodings encodings;
  private final SecretMatcher matcher;

  /** The bytes that were not passed on yet, with the secrets found so far already starred. */
  private final ByteBuf held = Unpooled.buffer();

  SecretMask(SecretEncodings encodings) {
    this.encodings = encodings;
    matcher = new SecretMatcher(encodings);
  }

  /** Masks a text that stands alone. No stream may be under way. */
  String whole(String text) {
    return new String(next(text, true), ISO_8859_1);
  }

  /**
   * Takes the next bytes, as Latin-1, and returns what can be passed on now. After the last bytes
   * of a stream, the mask is ready for another.
   */
  byte[] next(String more, boolean last) {
    int offset = held.writerIndex();
    held.writeBytes(more.getBytes(ISO_8859_1));
    for (int start = 0, end = 0; start <= more.length(); start = ++end) {
      while (end < more.length() && encodings.isPossible(more.charAt(end))) {
        end++;
      }
      boolean ended = last || end < more.length();
      // Most of a binary file, and most words, are too short a run to hold a secret.
      if (start == 0 || !ended || end - start >= encodings.shortest()) {
        for (int at = start; at < end; at++) {
          mask(offset + at + 1, matcher.next(more.charAt(at)));
        }
        if (ended) {
          matcher.reset();
        }
      }
    }
    byte[] settled = new byte[Math.max(0, held.readableBytes() - matcher.undecided())];
    held.readBytes(settled).discardSomeReadBytes();
    return settled;
  }

  private void mask(int end, int length) {
    for (int at = end - length; at < end; at++) {
      held.setByte(at, '*');
    }
  }
}
