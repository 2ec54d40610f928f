package aegis.init;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.function.IntFunction;

/**
 * One message on the channel: a type byte, a stream byte, two zero bytes, and a little-endian
 * 32-bit length of the payload that follows. An outgoing frame, and a DATA frame, may use only a
 * part of its array, which avoids a copy.
 */
@SuppressWarnings("ArrayRecordComponent") // The payload is handed on, never compared or shared.
record Frame(FrameType type, int stream, byte[] payload, int from, int to) {
  private static final FrameType[] TYPES = FrameType.values();

  Frame(FrameType type, int stream, byte[] payload) {
    this(type, stream, payload, 0, payload.length);
  }

  static Frame number(FrameType type, int stream, int number) {
    byte[] payload = new byte[Integer.BYTES];
    buffer(payload).putInt(number);
    return new Frame(type, stream, payload);
  }

  static Frame end(int stream) {
    return new Frame(FrameType.END, stream, new byte[0]);
  }

  static Frame strings(FrameType type, List<String> strings) {
    StringBuilder text = new StringBuilder();
    for (String string : strings) {
      if (string.indexOf('\0') >= 0) {
        throw new IllegalArgumentException("a string for the init cannot contain a NUL");
      }
      text.append(string).append('\0');
    }
    return new Frame(type, 0, text.toString().getBytes(UTF_8));
  }

  static Frame file(String path, byte[] content) {
    byte[] name = (path + "\0").getBytes(UTF_8);
    ByteBuffer payload = ByteBuffer.allocate(name.length + content.length).put(name).put(content);
    return new Frame(FrameType.HOME_FILE, 0, payload.array());
  }

  int number() {
    return buffer(payload).getInt();
  }

  static Frame error(InitError error, int errno, byte[] message) {
    ByteBuffer payload = ByteBuffer.allocate(1 + message.length);
    return new Frame(FrameType.ERROR, errno, payload.put((byte) error.code()).put(message).array());
  }

  /** Decodes an ERROR frame. Its message becomes one line that is safe to print. */
  InitException error() {
    InitError[] errors = InitError.values();
    int code = payload[0] & 0xFF;
    return new InitException(
        code < errors.length ? errors[code] : InitError.OTHER,
        stream,
        printable(new String(payload, 1, payload.length - 1, UTF_8)));
  }

  static String printable(String text) {
    return text.replaceAll("[\\p{Cc}\\p{Cf}]", "?");
  }

  byte[] encoded() {
    return encodedIn(new byte[0]);
  }

  int length() {
    return to - from;
  }

  int size() {
    return InitProtocol.HEADER_SIZE + length();
  }

  /** Returns an array that starts with this frame: the given one, if that has room. */
  byte[] encodedIn(byte[] target) {
    byte[] bytes = target.length < size() ? new byte[size()] : target;
    header(bytes, type, stream, to - from).put(payload, from, to - from);
    return bytes;
  }

  /**
   * Returns the header of a DATA frame whose payload is spliced. Its length is bounded only by
   * credit.
   */
  static byte[] dataHeader(int stream, int length) {
    return header(new byte[InitProtocol.HEADER_SIZE], FrameType.DATA, stream, length).array();
  }

  private static ByteBuffer header(byte[] target, FrameType type, int stream, int length) {
    return buffer(target)
        .put((byte) type.code())
        .put((byte) stream)
        .putShort((short) 0)
        .putInt(length);
  }

  /**
   * Reads a frame that an init may send. The header is judged before anything is allocated.
   *
   * @return nothing at the end of the channel, even within a frame, since a kill can come anywhere
   * @throws ProtocolException for any other frame
   */
  static Optional<Frame> read(InputStream channel) throws IOException {
    return read(channel, byte[]::new);
  }

  /** The function gives the array for a DATA frame, of at least this many bytes. */
  static Optional<Frame> read(InputStream channel, IntFunction<byte[]> dataBuffer)
      throws IOException {
    byte[] raw = channel.readNBytes(InitProtocol.HEADER_SIZE);
    ByteBuffer header = buffer(raw);
    if (header.remaining() < InitProtocol.HEADER_SIZE) {
      return Optional.empty();
    }
    int code = header.get();
    int stream = header.get() & 0xFF;
    boolean known = header.getShort() == 0 && code >= 1 && code <= TYPES.length;
    int length = header.getInt();
    if (!known || !mayArrive(TYPES[code - 1], stream, length)) {
      throw new ProtocolException("a malformed frame " + HexFormat.of().formatHex(raw));
    }
    FrameType type = TYPES[code - 1];
    byte[] payload = type == FrameType.DATA ? dataBuffer.apply(length) : new byte[length];
    return channel.readNBytes(payload, 0, length) < length
        ? Optional.empty()
        : Optional.of(new Frame(type, stream, payload, 0, length));
  }

  private static boolean mayArrive(FrameType type, int stream, int length) {
    boolean connection =
        stream >= InitProtocol.FIRST_CONNECTION && stream < InitProtocol.MAX_STREAMS;
    return switch (type) {
      case READY -> length == Integer.BYTES;
      case CREDIT -> (stream == 0 || connection) && length == Integer.BYTES;
      case OPEN -> connection && length == InitProtocol.ADDRESS_SIZE + Character.BYTES;
      case CLOSE -> connection && length == Integer.BYTES;
      case DATAGRAM ->
          stream == 0
              && length > InitProtocol.PEER_SIZE
              && length <= InitProtocol.PEER_SIZE + InitProtocol.MAX_DATAGRAM;
      case ERROR -> length > 0 && length <= InitProtocol.MAX_ERROR;
      case DATA ->
          stream > 0
              && stream < InitProtocol.MAX_STREAMS
              && length > 0
              && length <= InitProtocol.MAX_DATA;
      case END -> stream < InitProtocol.MAX_STREAMS && length == 0;
      case EXIT -> stream < ExitKind.values().length && length == Integer.BYTES;
      case FULL -> length == 0;
      case ATTEMPT -> length > 0 && length <= InitProtocol.MAX_ATTEMPT;
      case SETUP, LAUNCH, SIGNAL, HOME_FILE, FORK -> false;
    };
  }

  private static ByteBuffer buffer(byte[] bytes) {
    return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
  }
}
