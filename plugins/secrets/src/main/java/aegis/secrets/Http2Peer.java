package aegis.secrets;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.netty.buffer.Unpooled;
import io.netty.handler.codec.http2.DefaultHttp2HeadersDecoder;
import io.netty.handler.codec.http2.Http2Exception;
import io.netty.handler.codec.http2.Http2Headers;
import io.netty.handler.codec.http2.Http2HeadersDecoder;
import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.ProtocolException;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Reads and writes HTTP/2 frames on a blocking socket. One thread reads, and any may write. It
 * keeps no windows: flow control stays between the tool and the server.
 */
final class Http2Peer {
  static final byte[] PREFACE = "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n".getBytes(ISO_8859_1);
  static final int MAX_FRAME_BYTES = 16 << 10;

  static final int DATA = 0;
  static final int HEADERS = 1;
  static final int RESET = 3;
  static final int SETTINGS = 4;
  static final int PUSH_PROMISE = 5;
  static final int PING = 6;
  static final int GOAWAY = 7;
  static final int WINDOW_UPDATE = 8;
  static final int CONTINUATION = 9;

  static final int END_STREAM = 1;
  static final int ACK = 1;
  static final int PADDED = 8;
  private static final int END_HEADERS = 4;
  private static final int PRIORITY = 0x20;

  /** In a header block, sets the size of the dynamic table to zero. */
  private static final int NO_DYNAMIC_TABLE = 0x20;

  /** Starts a field that is sent as it is, and that no proxy may put in a table. */
  private static final int NEVER_INDEXED = 0x10;

  @SuppressWarnings("ArrayRecordComponent") // Frames are never compared.
  record Frame(int type, int flags, int stream, byte[] payload) {
    boolean has(int flag) {
      return (flags & flag) != 0;
    }

    /** Returns the payload of DATA or HEADERS, without padding or a priority. */
    byte[] content() throws ProtocolException {
      int start = (has(PADDED) ? 1 : 0) + (type == HEADERS && has(PRIORITY) ? 5 : 0);
      int end = payload.length - (has(PADDED) && payload.length > 0 ? payload[0] & 0xff : 0);
      if (start > end) {
        throw new ProtocolException("malformed padding");
      }
      return Arrays.copyOfRange(payload, start, end);
    }
  }

  private final Socket socket;
  private final DataInputStream in;
  private final OutputStream out;
  private final Http2HeadersDecoder decoder =
      new DefaultHttp2HeadersDecoder(true, true, HeadLimits.MAX_BYTES);

  Http2Peer(Socket socket) throws IOException {
    this.socket = socket;
    in = new DataInputStream(new BufferedInputStream(socket.getInputStream()));
    out = socket.getOutputStream();
  }

  boolean readPreface() throws IOException {
    return Arrays.equals(in.readNBytes(PREFACE.length), PREFACE);
  }

  synchronized void writePreface() throws IOException {
    out.write(PREFACE);
  }

  /** Returns null at the end of the stream. */
  @Nullable Frame read() throws IOException {
    int first = in.read();
    if (first < 0) {
      return null;
    }
    int length = first << 16 | in.readUnsignedShort();
    if (length > MAX_FRAME_BYTES) {
      throw new ProtocolException("an oversized frame");
    }
    Frame frame =
        new Frame(
            in.readUnsignedByte(),
            in.readUnsignedByte(),
            in.readInt() & Integer.MAX_VALUE,
            new byte[length]);
    in.readFully(frame.payload());
    return frame;
  }

  /** Decodes the header block that starts with this frame. */
  Http2Headers readHeaders(Frame first) throws IOException {
    ByteArrayOutputStream block = new ByteArrayOutputStream();
    block.writeBytes(first.content());
    for (Frame frame = first; !frame.has(END_HEADERS); ) {
      frame = read();
      if (frame == null
          || frame.type() != CONTINUATION
          || frame.stream() != first.stream()
          || block.size() > HeadLimits.MAX_BYTES) {
        throw new ProtocolException("a malformed or oversized header block");
      }
      block.writeBytes(frame.payload());
    }
    try {
      return decoder.decodeHeaders(first.stream(), Unpooled.wrappedBuffer(block.toByteArray()));
    } catch (Http2Exception e) {
      throw new IOException("a malformed or oversized header block", e);
    }
  }

  synchronized void write(Frame frame) throws IOException {
    out.write(
        ByteBuffer.allocate(9 + frame.payload().length)
            .putInt(frame.payload().length << 8 | frame.type())
            .put((byte) frame.flags())
            .putInt(frame.stream())
            .put(frame.payload())
            .array());
  }

  /** Nothing is compressed, so that the size of a block tells nothing of a secret in it. */
  synchronized void writeHeaders(int stream, List<Map.Entry<String, String>> fields, boolean ends)
      throws IOException {
    ByteArrayOutputStream block = new ByteArrayOutputStream();
    block.write(NO_DYNAMIC_TABLE);
    for (Map.Entry<String, String> field : fields) {
      block.write(NEVER_INDEXED);
      literal(block, field.getKey().toLowerCase(Locale.ROOT));
      literal(block, field.getValue());
    }
    byte[] bytes = block.toByteArray();
    for (int at = 0; at < bytes.length; at += MAX_FRAME_BYTES) {
      int end = Math.min(at + MAX_FRAME_BYTES, bytes.length);
      int flags = (at == 0 && ends ? END_STREAM : 0) | (end == bytes.length ? END_HEADERS : 0);
      write(
          new Frame(
              at == 0 ? HEADERS : CONTINUATION, flags, stream, Arrays.copyOfRange(bytes, at, end)));
    }
  }

  private static void literal(ByteArrayOutputStream block, String text) {
    block.write(Math.min(text.length(), 0x7f));
    if (text.length() >= 0x7f) {
      int rest = text.length() - 0x7f;
      for (; rest >= 0x80; rest >>= 7) {
        block.write(rest | 0x80);
      }
      block.write(rest);
    }
    block.writeBytes(text.getBytes(ISO_8859_1));
  }

  void writeData(int stream, byte[] bytes, boolean ends) throws IOException {
    for (int at = 0; at < bytes.length || (ends && at == 0); at += MAX_FRAME_BYTES) {
      int end = Math.min(at + MAX_FRAME_BYTES, bytes.length);
      write(
          new Frame(
              DATA,
              ends && end == bytes.length ? END_STREAM : 0,
              stream,
              Arrays.copyOfRange(bytes, at, end)));
    }
  }

  /** Writes a frame whose payload is one number. */
  void writeNumber(int type, int stream, int number) throws IOException {
    write(new Frame(type, 0, stream, ByteBuffer.allocate(Integer.BYTES).putInt(number).array()));
  }

  void endOutput() throws IOException {
    if (!socket.isOutputShutdown() && !socket.isClosed()) {
      socket.shutdownOutput();
    }
  }
}
