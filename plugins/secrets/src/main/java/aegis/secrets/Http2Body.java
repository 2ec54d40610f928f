package aegis.secrets;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.ByteArrayOutputStream;
import java.net.ProtocolException;

/**
 * Masks the body of one HTTP/2 reply. Each gRPC message is masked by itself, so that the end of one
 * is not held back until the next arrives.
 */
final class Http2Body {
  private static final int PREFIX_BYTES = 5;

  private final SecretMask mask;
  private final boolean isGrpc;
  private int prefixRead;
  private long messageLeft;

  Http2Body(SecretEncodings encodings, boolean isGrpc) {
    mask = new SecretMask(encodings);
    this.isGrpc = isGrpc;
  }

  /** Takes the next bytes, and returns those that can be passed on. */
  byte[] next(byte[] bytes, boolean last) throws ProtocolException {
    if (!isGrpc) {
      return mask.next(new String(bytes, ISO_8859_1), last);
    }
    ByteArrayOutputStream settled = new ByteArrayOutputStream();
    for (int at = 0; at < bytes.length; ) {
      int count = 1;
      if (prefixRead == 0 && bytes[at] != 0) {
        throw new ProtocolException("a compressed message");
      } else if (prefixRead < PREFIX_BYTES) {
        messageLeft = messageLeft << 8 | (bytes[at] & 0xff);
        prefixRead++;
      } else {
        count = (int) Math.min(messageLeft, bytes.length - at);
        messageLeft -= count;
      }
      boolean endsMessage = prefixRead == PREFIX_BYTES && messageLeft == 0;
      prefixRead = endsMessage ? 0 : prefixRead;
      settled.writeBytes(mask.next(new String(bytes, at, count, ISO_8859_1), endsMessage));
      at += count;
    }
    if (last) {
      settled.writeBytes(mask.next("", true));
    }
    return settled.toByteArray();
  }
}
