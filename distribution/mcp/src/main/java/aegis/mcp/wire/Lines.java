package aegis.mcp.wire;

import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Cuts a stream into lines in bounded memory. It skips blank ones. */
public final class Lines {
  private final InputStream in;
  private final int limit;
  private final byte[] buffer = new byte[32 << 10];
  private int start;
  private int end;

  public Lines(InputStream in, int limit) {
    this.in = in;
    this.limit = limit;
  }

  /** Returns the next line, or null at the end. The last line needs no line end. */
  public @Nullable Frame next() throws IOException {
    while (fill()) {
      Frame line = line();
      if (line != null) {
        return line;
      }
    }
    return null;
  }

  private @Nullable Frame line() throws IOException {
    byte[] bytes = new byte[0];
    int size = 0;
    while (fill()) {
      int stop = lineEnd();
      int count = stop - start;
      if (count > limit - size) {
        return skipRest(bytes, size);
      }
      if (size + count > bytes.length) {
        bytes = Arrays.copyOf(bytes, (int) Math.min(limit, Math.max(2L * size, size + count)));
      }
      System.arraycopy(buffer, start, bytes, size, count);
      size += count;
      if (passed(stop)) {
        break;
      }
    }
    for (int i = 0; i < size; i++) {
      if (bytes[i] != ' ' && bytes[i] != '\r' && bytes[i] != '\t') {
        return Frame.whole(size == bytes.length ? bytes : Arrays.copyOf(bytes, size));
      }
    }
    return null;
  }

  private Frame skipRest(byte[] bytes, int size) throws IOException {
    byte[] head = Arrays.copyOf(bytes, Math.min(size, Frame.KEPT));
    byte[] tail = Arrays.copyOfRange(bytes, size - head.length, size);
    while (fill()) {
      int stop = lineEnd();
      head = append(head, start, Math.min(stop, start + Frame.KEPT - head.length));
      tail = append(tail, Math.max(start, stop - Frame.KEPT), stop);
      tail = Arrays.copyOfRange(tail, Math.max(0, tail.length - Frame.KEPT), tail.length);
      if (passed(stop)) {
        break;
      }
    }
    return Frame.tooLong(head, tail, limit);
  }

  private byte[] append(byte[] bytes, int from, int to) {
    byte[] longer = Arrays.copyOf(bytes, bytes.length + to - from);
    System.arraycopy(buffer, from, longer, bytes.length, to - from);
    return longer;
  }

  private int lineEnd() {
    int at = start;
    while (at < end && buffer[at] != '\n') {
      at++;
    }
    return at;
  }

  /** Moves on past this place, and tells whether a line ended there. */
  private boolean passed(int stop) {
    start = Math.min(stop + 1, end);
    return stop < end;
  }

  private boolean fill() throws IOException {
    while (start == end) {
      int count = in.read(buffer);
      if (count < 0) {
        return false;
      }
      start = 0;
      end = count;
    }
    return true;
  }
}
