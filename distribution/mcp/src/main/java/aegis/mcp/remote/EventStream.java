package aegis.mcp.remote;

import aegis.mcp.wire.RawMessage;
import aegis.mcp.wire.RawMessageBuilder;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Reads server-sent events in bounded memory. It remembers what is needed to resume the stream. */
final class EventStream {
  private static final int MAX_FIELD_BYTES = 1024;
  private static final byte[] LINE_END = {'\n'};

  private final Supplier<RawMessageBuilder> builders;
  private final byte[] chunk = new byte[8 << 10];
  private InputStream in = InputStream.nullInputStream();
  private boolean afterReturn;
  private String lastId = "";
  private Duration retry = Duration.ofSeconds(1);

  EventStream(Supplier<RawMessageBuilder> builders) {
    this.builders = builders;
  }

  /** Goes on with the body of another response. */
  void continueWith(InputStream body) {
    in = new BufferedInputStream(body);
    afterReturn = false;
  }

  /** Returns the id of the last whole event, or an empty string. */
  String lastId() {
    return lastId;
  }

  /** Returns how long the server wants a client to wait before it resumes. */
  Duration retry() {
    return retry;
  }

  /** Returns the data of the next event that has any, for the caller to close; null at the end. */
  @Nullable RawMessage next() throws IOException {
    try (RawMessageBuilder data = builders.get()) {
      boolean hasData = false;
      String id = lastId;
      StringBuilder name = new StringBuilder();
      for (int next = read(); next >= 0; next = read()) {
        if (next == '\n' && name.isEmpty()) {
          lastId = id;
          if (hasData) {
            return data.build();
          }
        } else if (next == '\n') {
          name.setLength(0);
        } else if (next != ':') {
          // Bytes outside ASCII here can only be a byte order mark.
          if (next < 0x80 && name.length() < MAX_FIELD_BYTES) {
            name.append((char) next);
          }
        } else {
          switch (name.toString()) {
            case "data" -> hasData |= copyLine(data);
            case "id" -> id = restOfLine();
            case "retry" -> setRetry(restOfLine());
            default -> restOfLine();
          }
          name.setLength(0);
        }
      }
      return null;
    }
  }

  private void setRetry(String millis) {
    if (millis.matches("\\d{1,9}")) {
      retry = Duration.ofMillis(Math.max(100, Math.min(Long.parseLong(millis), 30_000)));
    }
  }

  /** Tells whether the line had more than spaces. */
  private boolean copyLine(RawMessageBuilder data) throws IOException {
    boolean hasText = false;
    int size = 0;
    for (int next = read(); next >= 0 && next != '\n'; next = read()) {
      hasText |= next != ' ';
      chunk[size++] = (byte) next;
      if (size == chunk.length) {
        data.append(chunk, 0, size);
        size = 0;
      }
    }
    data.append(chunk, 0, size);
    data.append(LINE_END, 0, 1);
    return hasText;
  }

  private String restOfLine() throws IOException {
    StringBuilder line = new StringBuilder();
    for (int next = read(); next >= 0 && next != '\n'; next = read()) {
      if (line.length() < MAX_FIELD_BYTES && next >= ' ' && next <= '~') {
        line.append((char) next);
      }
    }
    return line.toString().strip();
  }

  /** Returns the next byte, with each kind of line end as one line feed. */
  private int read() throws IOException {
    int next = in.read();
    if (afterReturn && next == '\n') {
      next = in.read();
    }
    afterReturn = next == '\r';
    return afterReturn ? '\n' : next;
  }
}
