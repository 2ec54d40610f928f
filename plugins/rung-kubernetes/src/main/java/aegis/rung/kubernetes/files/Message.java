package aegis.rung.kubernetes.files;

import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * One message between the host and a pod's connector: a kind and a length, each of 32 bits and
 * little-endian, and then the payload. {@code connector.h} has the same kinds.
 */
@SuppressWarnings("ArrayRecordComponent") // The payload is handed on, never compared or shared.
public record Message(Kind kind, byte[] payload) {
  /** The connector refuses to install itself for a host of another version. */
  public static final String VERSION = "1";

  public static final int HEADER_SIZE = 8;
  public static final int MAX_PAYLOAD = 32 << 10;

  /** What a message carries. Those about a file have a {@link FileEntry} as their payload. */
  public enum Kind {
    /** The sender is still there. */
    HEARTBEAT('h'),
    /** Bytes of the init's channel. */
    CHANNEL('d'),
    /** To the connector: close the init's channel, which ends the tool. */
    KILL('k'),
    /** From the connector: the init has exited. */
    ENDED('e'),
    /** From the connector: why it is about to exit. */
    FAILED('!'),
    FOLDER('D'),
    /** A plain file, whose CONTENT follows. */
    REGULAR('F'),
    LINK('L'),
    /** From the connector: a file that is gone. */
    REMOVED('R'),
    CONTENT('c'),
    /** To the connector: the mode and time of a file or folder, once it is filled. */
    ATTRIBUTES('a'),
    /** To the connector: send what has changed in this tree since it was last sent. */
    COLLECT('g'),
    /** The end of an upload, or of one tree that was collected. */
    DONE('z');

    private final char code;

    Kind(char code) {
      this.code = code;
    }
  }

  /** Sends messages to a connector. */
  public interface Sender {
    void send(Message message) throws IOException;
  }

  public static Message of(Kind kind) {
    return new Message(kind, new byte[0]);
  }

  /** Appends this message to a buffer. */
  public ByteBuffer writeTo(ByteBuffer buffer) {
    return buffer
        .order(ByteOrder.LITTLE_ENDIAN)
        .putInt(kind.code)
        .putInt(payload.length)
        .put(payload);
  }

  /** Takes one message from a buffer, or leaves the buffer as it is if the message is not whole. */
  public static Optional<Message> readFrom(ByteBuffer buffer) throws ProtocolException {
    if (buffer.remaining() < HEADER_SIZE) {
      return Optional.empty();
    }
    int start = buffer.order(ByteOrder.LITTLE_ENDIAN).position();
    int code = buffer.getInt(start);
    int length = buffer.getInt(start + Integer.BYTES);
    Optional<Kind> kind = Stream.of(Kind.values()).filter(each -> each.code == code).findFirst();
    if (kind.isEmpty() || length < 0 || length > MAX_PAYLOAD) {
      throw new ProtocolException("the pod sent a malformed message");
    }
    if (buffer.remaining() < HEADER_SIZE + length) {
      return Optional.empty();
    }
    byte[] payload = new byte[length];
    buffer.position(start + HEADER_SIZE).get(payload);
    return Optional.of(new Message(kind.get(), payload));
  }
}
