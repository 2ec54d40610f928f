package aegis.mcp.wire;

import aegis.mcp.memory.MemoryBudget;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Splits a stream into lines in bounded memory, and skips blank lines. */
public final class LineReader {
  private final InputStream in;
  private final int limit;
  private final MemoryBudget budget;
  private final Duration wait;
  private final byte[] buffer = new byte[32 << 10];
  private int start;
  private int end;

  /**
   * Reads nothing yet.
   *
   * @param wait how long a large line may wait for room in the budget
   */
  public LineReader(InputStream in, int limit, MemoryBudget budget, Duration wait) {
    this.in = in;
    this.limit = limit;
    this.budget = budget;
    this.wait = wait;
  }

  /**
   * Returns the next line for the caller to close, or null at the end. The last line needs no line
   * end.
   */
  public @Nullable RawMessage next() throws IOException {
    while (fill()) {
      RawMessage line = line();
      if (line != null) {
        return line;
      }
    }
    return null;
  }

  /** Tells whether bytes have been read that follow the last line that was returned. */
  public boolean hasBufferedInput() {
    return start < end;
  }

  private @Nullable RawMessage line() throws IOException {
    try (RawMessageBuilder line = new RawMessageBuilder(limit, budget, wait)) {
      boolean isBlank = true;
      while (fill()) {
        int stop = lineEnd();
        for (int i = start; isBlank && i < stop; i++) {
          isBlank = buffer[i] == ' ' || buffer[i] == '\r' || buffer[i] == '\t';
        }
        line.append(buffer, start, stop);
        if (advancePast(stop)) {
          break;
        }
      }
      return isBlank && !line.isTooLong() ? null : line.build();
    }
  }

  private int lineEnd() {
    int at = start;
    while (at < end && buffer[at] != '\n') {
      at++;
    }
    return at;
  }

  /** Advances past this position, and tells whether a line ended there. */
  private boolean advancePast(int stop) {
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
