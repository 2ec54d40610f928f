package aegis.secrets;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.ProtocolException;

/**
 * Passes a server's WebSocket frames on to the tool, with secrets masked across a message's frames.
 */
final class WebSocketMasker {
  private static final int FINAL = 0x80;
  private static final int EXTENSION_BITS = 0x70;
  private static final int CONTROL = 0x08;
  private static final int CONTINUATION = 0;
  private static final int MAX_SHORT_LENGTH = 125;
  private static final int BLOCK = 16 << 10;

  private final DataInputStream server;
  private final DataOutputStream tool;
  private final SecretMask messages;
  private final SecretMask controls;

  /** The type for the next frame to the tool, and the bytes that the mask holds back. */
  private int opcode;

  private long held;

  WebSocketMasker(InputStream server, OutputStream tool, SecretEncodings encodings) {
    this.server = new DataInputStream(new BufferedInputStream(server));
    this.tool = new DataOutputStream(new BufferedOutputStream(tool));
    messages = new SecretMask(encodings);
    controls = new SecretMask(encodings);
  }

  /** Returns at the end of the stream. A frame that could hide a secret breaks the connection. */
  void run() throws IOException {
    for (int first; (first = server.read()) >= 0; tool.flush()) {
      int second = server.readUnsignedByte();
      if ((first & EXTENSION_BITS) != 0 || second > 0x7f) {
        throw new ProtocolException("a compressed or masked frame");
      }
      long length =
          second == 127 ? server.readLong() : second == 126 ? server.readUnsignedShort() : second;
      if (length < 0
          || length > Long.MAX_VALUE / 2
          || ((first & CONTROL) != 0 && length > MAX_SHORT_LENGTH)) {
        throw new ProtocolException("a malformed frame");
      }
      if ((first & CONTROL) != 0) {
        head(first, length);
        tool.write(controls.next(read(length), true));
      } else {
        opcode = (first & 0x0f) == CONTINUATION ? opcode : first & 0x0f;
        data(length, (first & FINAL) != 0);
      }
    }
  }

  /** A message's last frame takes what was held back. Others are cut where the mask has settled. */
  private void data(long length, boolean isLast) throws IOException {
    if (isLast) {
      head(FINAL | opcode, held + length);
    }
    long left = length;
    do {
      String piece = read(Math.min(left, BLOCK));
      left -= piece.length();
      byte[] settled = messages.next(piece, isLast && left == 0);
      held += piece.length() - settled.length;
      if (!isLast && settled.length > 0) {
        head(opcode, settled.length);
        opcode = CONTINUATION;
      }
      tool.write(settled);
    } while (left > 0);
  }

  private String read(long count) throws IOException {
    byte[] bytes = new byte[(int) count];
    server.readFully(bytes);
    return new String(bytes, ISO_8859_1);
  }

  private void head(int first, long length) throws IOException {
    tool.write(first);
    if (length <= MAX_SHORT_LENGTH) {
      tool.write((int) length);
    } else if (length <= 0xffff) {
      tool.write(126);
      tool.writeShort((int) length);
    } else {
      tool.write(127);
      tool.writeLong(length);
    }
  }
}
