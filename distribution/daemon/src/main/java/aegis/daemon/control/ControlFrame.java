package aegis.daemon.control;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;

/**
 * One frame on a control socket: the ordinal of its type in a byte, the payload's length in 32
 * bits, and the payload. A connection carries one request. The server sends HELLO and the client
 * REQUEST; after any streams, the server ends with RESULT or ERROR.
 */
@SuppressWarnings({"ArrayRecordComponent", "EnumOrdinal"}) // Frames are never compared.
public record ControlFrame(Type type, byte[] payload) {
  /**
   * A daemon outlives an upgrade, so HELLO carries this. Raise it when a frame or a request changes
   * its meaning. The first four types and the request {@code daemon stop} must never change.
   */
  public static final int PROTOCOL = 1;

  public static final int MAX_PAYLOAD = 8 << 20;

  private static final ObjectMapper JSON = new ObjectMapper();

  /** Add types only at the end. */
  public enum Type {
    /** JSON: {@code protocol}, {@code version}, {@code pid} and the known {@code requests}. */
    HELLO,
    /** JSON: the name as {@code request}, and the request's own fields. */
    REQUEST,
    /** JSON. */
    RESULT,
    /** JSON: a {@code message} with the cause and the fix. */
    ERROR,
    /** JSON: one entry of a result that may be too long for a frame. */
    ITEM,
    STDOUT,
    STDERR,
    /** Bytes for a step, or none for the end of its input. */
    INPUT,
    /** The step has taken an INPUT frame. */
    INPUT_TAKEN,
    /**
     * JSON: a {@code signal}, a size in {@code rows} and {@code columns}, a stream to {@code
     * close}, or {@code kill}.
     */
    CONTROL,
    /**
     * In place of REQUEST: a {@code run} or {@code call}, from the C client. The rest are for it.
     */
    CALL,
    /** Text: why the client must run the command itself. Nothing follows. */
    DECLINED,
    /** The daemon can serve the call. Bytes: what to write to stdout if the daemon dies. */
    ACCEPTED,
    /** The client will no longer run the command itself. */
    START,
    /** Asks for one read of the client's stdin, which INPUT or READ_FAILED answers. */
    READ,
    /** Text: the cause. */
    READ_FAILED,
    /** Answers STDOUT. Text: the cause of a failure, or none. */
    STDOUT_WRITTEN,
    /** Answers STDERR in the same way. */
    STDERR_WRITTEN,
    /** One byte: the number of a signal that the client got. */
    SIGNAL,
    /** One byte: the status that the client exits with. */
    EXIT
  }

  public static ObjectNode object() {
    return JSON.createObjectNode();
  }

  public static ControlFrame of(Type type, JsonNode json) {
    return new ControlFrame(type, json.toString().getBytes(UTF_8));
  }

  public JsonNode json() throws IOException {
    return JSON.readTree(payload);
  }

  byte[] encoded() {
    return ByteBuffer.allocate(1 + Integer.BYTES + payload.length)
        .put((byte) type.ordinal())
        .putInt(payload.length)
        .put(payload)
        .array();
  }

  /** Throws {@link EOFException} at the end of the stream. */
  static ControlFrame read(DataInputStream in) throws IOException {
    int type = in.readUnsignedByte();
    int length = in.readInt();
    if (type >= Type.values().length || length < 0 || length > MAX_PAYLOAD) {
      throw new ProtocolException("a malformed frame on a control socket");
    }
    byte[] payload = new byte[length];
    in.readFully(payload);
    return new ControlFrame(Type.values()[type], payload);
  }
}
