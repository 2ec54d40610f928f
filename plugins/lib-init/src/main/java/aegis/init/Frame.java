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

/**
 * One message on the channel: a type byte, a stream byte, two zero bytes, and a little-endian
 * 32-bit length of the payload that follows. One that is to be sent may carry only a part of its
 * array, which spares a copy.
 */
@SuppressWarnings("ArrayRecordComponent") // The payload is handed on, never compared or shared.
record Frame(Type type, int stream, byte[] payload, int from, int to) {
  /**
   * As PROTOCOL_VERSION in init.h. SETUP and READY carry it as their stream, so each end checks the
   * other before a tool starts. Raise it when a frame or a step changes its meaning.
   */
  static final int VERSION = 1;

  static final int HEADER = 8;
  static final int MOST_DATA = 128 << 10;

  /** The bytes that either end may send on a stream before the other gives credit for more. */
  static final int WINDOW = 1024 << 10;

  /** Streams from this number on are connections. */
  static final int FIRST_CONNECTION = 3;

  static final int STREAMS = FIRST_CONNECTION + 128;

  /** The bytes of an address in OPEN, and of the asker's own in DATAGRAM. */
  static final int ADDRESS = 16;

  static final int PEER = 16;

  private static final int MOST_DATAGRAM = 512;
  private static final int MOST_TEXT = 4096;

  /** As {@code enum frame_type} in init.h. */
  enum Type {
    /** To the init: the steps of a {@link InitSetup}. */
    SETUP(1),
    /** From the init: the tool's process is confined and waits. Holds Landlock's version. */
    READY(2),
    /** From the init: a step failed. Holds text, and errno as the stream. */
    ERROR(3),
    /** To the init: the variables, an empty word, and the command. */
    LAUNCH(4),
    DATA(5),
    /** From a stream's writer, its end; from the reader of one of the first three, its going. */
    END(6),
    CREDIT(7),
    SIGNAL(8),
    /** From the init: all are dead. Holds a number, and its kind as the stream. */
    EXIT(9),
    /** To the init, before LAUNCH: a path, a NUL, and what to write there. */
    HOME_FILE(10),
    /** From the init: the tool has connected to this address and big-endian port. */
    OPEN(11),
    /** A connection is over, by a reset unless its number is 0. The host's frees the stream. */
    CLOSE(12),
    /** A query to the sandbox's name server, or its reply, after the asker's socket address. */
    DATAGRAM(13);

    private static final Type[] ALL = values();
    private final int code;

    Type(int code) {
      this.code = code;
    }
  }

  Frame(Type type, int stream, byte[] payload) {
    this(type, stream, payload, 0, payload.length);
  }

  static Frame number(Type type, int stream, int number) {
    byte[] payload = new byte[Integer.BYTES];
    buffer(payload).putInt(number);
    return new Frame(type, stream, payload);
  }

  static Frame end(int stream) {
    return new Frame(Type.END, stream, new byte[0]);
  }

  static Frame words(Type type, List<String> words) {
    StringBuilder text = new StringBuilder();
    for (String word : words) {
      if (word.indexOf('\0') >= 0) {
        throw new IllegalArgumentException("a NUL cannot cross the channel");
      }
      text.append(word).append('\0');
    }
    return new Frame(type, 0, text.toString().getBytes(UTF_8));
  }

  static Frame file(String path, byte[] content) {
    byte[] name = (path + "\0").getBytes(UTF_8);
    ByteBuffer payload = ByteBuffer.allocate(name.length + content.length).put(name).put(content);
    return new Frame(Type.HOME_FILE, 0, payload.array());
  }

  int number() {
    return buffer(payload).getInt();
  }

  /** Returns the payload as one line that is safe to print. */
  String text() {
    return printable(new String(payload, UTF_8));
  }

  static String printable(String text) {
    return text.replaceAll("[\\p{Cc}\\p{Cf}]", "?");
  }

  byte[] encoded() {
    return encodedIn(new byte[0]);
  }

  int size() {
    return HEADER + to - from;
  }

  /** Returns an array that starts with this frame: the given one, if that has room. */
  byte[] encodedIn(byte[] room) {
    byte[] bytes = room.length < size() ? new byte[size()] : room;
    header(bytes, type, stream, to - from).put(payload, from, to - from);
    return bytes;
  }

  /** Returns the start of a frame whose data is sent some other way. Only credit bounds it. */
  static byte[] dataHeader(int stream, int length) {
    return header(new byte[HEADER], Type.DATA, stream, length).array();
  }

  private static ByteBuffer header(byte[] room, Type type, int stream, int length) {
    return buffer(room).put((byte) type.code).put((byte) stream).putShort((short) 0).putInt(length);
  }

  /**
   * Reads a frame that an init may send. The header is judged before anything is allocated.
   *
   * @return nothing at the end of the channel, even within a frame, since a kill can come anywhere
   * @throws ProtocolException for any other frame
   */
  static Optional<Frame> read(InputStream channel) throws IOException {
    byte[] raw = channel.readNBytes(HEADER);
    ByteBuffer header = buffer(raw);
    if (header.remaining() < HEADER) {
      return Optional.empty();
    }
    int code = header.get();
    int stream = header.get() & 0xFF;
    boolean known = header.getShort() == 0 && code >= 1 && code <= Type.ALL.length;
    int length = header.getInt();
    if (!known || !mayArrive(Type.ALL[code - 1], stream, length)) {
      throw new ProtocolException("a malformed frame " + HexFormat.of().formatHex(raw));
    }
    byte[] payload = new byte[length];
    return channel.readNBytes(payload, 0, length) < length
        ? Optional.empty()
        : Optional.of(new Frame(Type.ALL[code - 1], stream, payload));
  }

  private static boolean mayArrive(Type type, int stream, int length) {
    boolean connection = stream >= FIRST_CONNECTION && stream < STREAMS;
    return switch (type) {
      case READY -> length == Integer.BYTES;
      case CREDIT -> (stream == 0 || connection) && length == Integer.BYTES;
      case OPEN -> connection && length == ADDRESS + Character.BYTES;
      case CLOSE -> connection && length == Integer.BYTES;
      case DATAGRAM -> stream == 0 && length > PEER && length <= PEER + MOST_DATAGRAM;
      case ERROR -> length >= 0 && length <= MOST_TEXT;
      case DATA -> stream > 0 && stream < STREAMS && length > 0 && length <= MOST_DATA;
      case END -> stream < STREAMS && length == 0;
      case EXIT -> stream <= 3 && length == Integer.BYTES;
      case SETUP, LAUNCH, SIGNAL, HOME_FILE -> false;
    };
  }

  private static ByteBuffer buffer(byte[] bytes) {
    return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
  }
}
