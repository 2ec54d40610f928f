package aegis.mcp.files;

import static java.nio.charset.StandardCharsets.UTF_8;

import aegis.mcp.wire.UntrustedText;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.stream.Collectors;

/**
 * The log of a server's stderr and of its output that is not MCP. It rotates between two files of
 * bounded size.
 */
public final class ServerLog {
  private static final int MAX_BYTES = 256 << 10;

  private static final int SHOWN_LINES = 15;
  private static final int SHOWN_WIDTH = 200;

  private final Path file;

  public ServerLog(Path file) {
    this.file = file;
  }

  /** Returns the file's name and its last few lines, to be appended to a notice. */
  public synchronized String summary() {
    List<String> lines;
    try {
      lines =
          new String(Files.readAllBytes(file), UTF_8)
              .lines()
              .filter(line -> !line.isBlank())
              .toList();
    } catch (IOException nothingWritten) {
      return "";
    }
    return lines.stream()
        .skip(Math.max(0, lines.size() - SHOWN_LINES))
        .map(
            line ->
                "\n  | "
                    + UntrustedText.visible(
                        line.substring(0, Math.min(line.length(), SHOWN_WIDTH))))
        .collect(Collectors.joining("", ". Its log, " + file + ", ends:", ""));
  }

  /** Returns the file's path. */
  @Override
  public String toString() {
    return file.toString();
  }

  public void note(String line) {
    byte[] bytes = (line + "\n").getBytes(UTF_8);
    write(bytes, Math.min(bytes.length, MAX_BYTES));
  }

  /** Appends bytes. The length should be far below {@link #MAX_BYTES}. */
  public synchronized void write(byte[] bytes, int length) {
    try {
      if (FileVersion.of(file).size() + length > MAX_BYTES) {
        Files.move(
            file, file.resolveSibling(file.getFileName() + ".1"), StandardCopyOption.ATOMIC_MOVE);
      }
      try (FileChannel channel = PrivateFiles.open(file)) {
        channel.write(ByteBuffer.wrap(bytes, 0, length));
      }
    } catch (IOException lost) {
      // A failure to log must not stall or kill the server.
    }
  }
}
