package aegis.rung.sel4.calls;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** The reply to a request: a return value, and the bytes for the request's output buffer. */
public final class SyscallReply {
  public static final SyscallReply DONE = of(0);

  private final long result;
  private final byte[] bytes;

  SyscallReply(long result, byte[] bytes) {
    this.result = result;
    this.bytes = bytes;
  }

  static SyscallReply of(long result) {
    return new SyscallReply(result, new byte[0]);
  }

  /** Returns a reply whose result is the number of bytes. */
  public static SyscallReply of(byte[] bytes) {
    return new SyscallReply(bytes.length, bytes);
  }

  /** Returns a buffer in the guest's byte order. */
  public static ByteBuffer struct(int size) {
    return ByteBuffer.allocate(size).order(ByteOrder.LITTLE_ENDIAN);
  }

  boolean fits(int maxBytes) {
    return bytes.length <= maxBytes;
  }

  public byte[] encoded() {
    return struct(2 * Long.BYTES + bytes.length)
        .putLong(result)
        .putLong(bytes.length)
        .put(bytes)
        .array();
  }
}
