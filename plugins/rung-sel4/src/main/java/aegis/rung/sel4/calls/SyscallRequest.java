package aegis.rung.sel4.calls;

import static java.nio.charset.StandardCharsets.UTF_8;

import aegis.rung.sel4.files.ErrnoException;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

/**
 * One request from the supervisor: a {@code struct request} and its two input buffers. Nothing in
 * it is trusted.
 */
public final class SyscallRequest {
  // Smaller numbers are Linux's system calls.
  public static final int LAUNCH = 1000;
  public static final int STRINGS = 1001;
  public static final int PROGRAM = 1002;
  public static final int END = 1003;
  public static final int UNSUPPORTED = 1004;

  static final int HEADER = 64;
  static final int MAX_TRANSFER = 16 << 20;
  private static final int PATH_MAX = 4096;

  private final ByteBuffer header;
  private final byte[] first;
  private final byte[] second;

  private SyscallRequest(ByteBuffer header, byte[] first, byte[] second) {
    this.header = header;
    this.first = first;
    this.second = second;
  }

  public static SyscallRequest read(InputStream in) throws IOException {
    ByteBuffer header = ByteBuffer.wrap(readExactly(in, HEADER)).order(ByteOrder.LITTLE_ENDIAN);
    checkLength(header.getInt(4), MAX_TRANSFER);
    byte[] first = readExactly(in, checkLength(header.getInt(8), MAX_TRANSFER));
    return new SyscallRequest(
        header, first, readExactly(in, checkLength(header.getInt(12), PATH_MAX)));
  }

  private static int checkLength(int length, int max) throws ProtocolException {
    if (length < 0 || length > max) {
      throw new ProtocolException("the supervisor sent a length out of bounds");
    }
    return length;
  }

  private static byte[] readExactly(InputStream in, int length) throws IOException {
    byte[] bytes = new byte[length];
    if (in.readNBytes(bytes, 0, length) < length) {
      throw new EOFException("QEMU ended");
    }
    return bytes;
  }

  public int number() {
    return header.getInt(0);
  }

  /** Returns the size of the output buffer, which the reply must not exceed. */
  public int maxBytes() {
    return header.getInt(4);
  }

  /** Returns one of the six arguments. */
  public long argument(int index) {
    return header.getLong(16 + index * Long.BYTES);
  }

  /** Returns an argument that Linux takes as an int. */
  public int intArgument(int index) {
    return (int) argument(index);
  }

  /** Returns an argument that is an offset or a size. */
  long offset(int index) throws ErrnoException {
    ErrnoException.require(argument(index) >= 0, ErrnoException.EINVAL);
    return argument(index);
  }

  byte[] first() {
    return first;
  }

  /**
   * Returns the second buffer as {@code count} longs, or as an empty array if the tool passed NULL.
   */
  long[] secondAsLongs(int count) throws ErrnoException {
    ErrnoException.require(
        second.length == 0 || second.length == count * Long.BYTES, ErrnoException.EINVAL);
    long[] values = new long[second.length / Long.BYTES];
    ByteBuffer.wrap(second).order(ByteOrder.LITTLE_ENDIAN).asLongBuffer().get(values);
    return values;
  }

  String path() throws ErrnoException {
    return text(first);
  }

  String secondPath() throws ErrnoException {
    return text(second);
  }

  /** Decodes a path. One that is not UTF-8 is refused, because Java cannot open it. */
  private static String text(byte[] bytes) throws ErrnoException {
    ErrnoException.require(bytes.length < PATH_MAX, ErrnoException.ENAMETOOLONG);
    String text = new String(bytes, UTF_8);
    ErrnoException.require(
        Arrays.equals(text.getBytes(UTF_8), bytes) && text.indexOf(0) < 0, ErrnoException.EILSEQ);
    return text;
  }
}
