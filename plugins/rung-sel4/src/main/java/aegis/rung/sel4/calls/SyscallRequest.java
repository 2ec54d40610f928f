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
 * One request of the supervisor's, as struct request and its two buffers. Nothing in it is trusted.
 */
public final class SyscallRequest {
  // Smaller numbers are Linux's system calls.
  public static final int LAUNCH = 1000;
  public static final int STRINGS = 1001;
  public static final int PROGRAM = 1002;
  public static final int END = 1003;

  static final int HEADER = 64;
  static final int MOST_TRANSFER = 16 << 20;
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
    ByteBuffer header = ByteBuffer.wrap(exactly(in, HEADER)).order(ByteOrder.LITTLE_ENDIAN);
    size(header.getInt(4), MOST_TRANSFER);
    byte[] first = exactly(in, size(header.getInt(8), MOST_TRANSFER));
    return new SyscallRequest(header, first, exactly(in, size(header.getInt(12), PATH_MAX)));
  }

  private static int size(int size, int most) throws ProtocolException {
    if (size < 0 || size > most) {
      throw new ProtocolException("the supervisor sent a length out of bounds");
    }
    return size;
  }

  private static byte[] exactly(InputStream in, int length) throws IOException {
    byte[] bytes = new byte[length];
    if (in.readNBytes(bytes, 0, length) < length) {
      throw new EOFException("QEMU ended");
    }
    return bytes;
  }

  public int number() {
    return header.getInt(0);
  }

  /** Returns the most bytes that the reply may hold. */
  public int room() {
    return header.getInt(4);
  }

  /** Returns one of the six arguments. */
  public long word(int index) {
    return header.getLong(16 + index * Long.BYTES);
  }

  /** Returns an argument that Linux takes as an int. */
  public int integer(int index) {
    return (int) word(index);
  }

  /** Returns an argument that is an offset or a size. */
  long offset(int index) throws ErrnoException {
    ErrnoException.require(word(index) >= 0, ErrnoException.EINVAL);
    return word(index);
  }

  byte[] first() {
    return first;
  }

  /** Returns the second buffer as this many words, or as none if the tool passed NULL. */
  long[] secondAsWords(int count) throws ErrnoException {
    ErrnoException.require(
        second.length == 0 || second.length == count * Long.BYTES, ErrnoException.EINVAL);
    long[] words = new long[second.length / Long.BYTES];
    ByteBuffer.wrap(second).order(ByteOrder.LITTLE_ENDIAN).asLongBuffer().get(words);
    return words;
  }

  String path() throws ErrnoException {
    return text(first);
  }

  String secondPath() throws ErrnoException {
    return text(second);
  }

  /** Java cannot name a file that is not UTF-8. */
  private static String text(byte[] bytes) throws ErrnoException {
    ErrnoException.require(bytes.length < PATH_MAX, ErrnoException.ENAMETOOLONG);
    String text = new String(bytes, UTF_8);
    ErrnoException.require(
        Arrays.equals(text.getBytes(UTF_8), bytes) && text.indexOf(0) < 0, ErrnoException.EILSEQ);
    return text;
  }
}
