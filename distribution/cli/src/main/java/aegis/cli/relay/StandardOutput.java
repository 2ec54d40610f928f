package aegis.cli.relay;

import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.WritableByteChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;

/**
 * The stdout or stderr of this process, or of the daemon's client. Unlike {@link System#out}, it
 * has no buffer and hides no error.
 */
public final class StandardOutput extends OutputStream {
  private static final long PAUSE_NANOS = 1_000_000;

  /** Whether a tool's output has left a line of stderr unfinished. */
  private static final AtomicBoolean IN_LINE = new AtomicBoolean();

  private final WritableByteChannel channel;
  private final AtomicBoolean inLine;

  private StandardOutput(FileDescriptor descriptor, boolean reachesStderr) {
    this(
        new FileOutputStream(descriptor).getChannel(),
        reachesStderr ? IN_LINE : new AtomicBoolean());
  }

  /** Sets {@code inLine} while the last line that was written is unfinished. */
  StandardOutput(WritableByteChannel channel, AtomicBoolean inLine) {
    this.channel = channel;
    this.inLine = inLine;
  }

  public static OutputStream out() {
    return new StandardOutput(FileDescriptor.out, areJoined());
  }

  public static OutputStream err() {
    return new StandardOutput(FileDescriptor.err, true);
  }

  /** Returns what a message on stderr must begin with, so that it starts a line. */
  public static String lineStart() {
    return IN_LINE.getAndSet(false) ? "\n" : "";
  }

  /** Tells whether stdout and stderr are one file, pipe or terminal, as after {@code 2>&1}. */
  public static boolean areJoined() {
    try {
      return Files.isSameFile(Path.of("/proc/self/fd/1"), Path.of("/proc/self/fd/2"));
    } catch (IOException closed) {
      return false;
    }
  }

  /**
   * Returns the message for a failed write, or empty if the reader only stopped early, as {@code
   * head} does.
   */
  public static Optional<String> describeFailure(String name, IOException failure) {
    String cause = String.valueOf(failure.getMessage());
    return cause.equals("Broken pipe") || cause.startsWith("Connection reset")
        ? Optional.empty()
        : Optional.of(name + " cannot be written (" + cause + "), so output was lost");
  }

  /** Waits before trying again on a descriptor that another program made non-blocking. */
  static void pause() {
    LockSupport.parkNanos(PAUSE_NANOS);
  }

  @Override
  public void write(int value) throws IOException {
    write(new byte[] {(byte) value}, 0, 1);
  }

  @Override
  public void write(byte[] bytes, int offset, int length) throws IOException {
    if (length > 0) {
      inLine.set(bytes[offset + length - 1] != '\n');
    }
    ByteBuffer remaining = ByteBuffer.wrap(bytes, offset, length);
    while (remaining.hasRemaining()) {
      if (channel.write(remaining) == 0) {
        pause();
      }
    }
  }
}
