package aegis.cli.relay;

import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.ReadableByteChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The stdin of this process, or of the daemon's client. It is read as a channel, because closing a
 * channel wakes its reader. That matters because the JVM delays its exit for a thread that is still
 * blocked in a read.
 */
public final class StandardInput implements AutoCloseable {
  static final int CHUNK_BYTES = 64 << 10;

  private final ReadableByteChannel channel;
  private @Nullable String error;

  StandardInput() {
    this(new FileInputStream(FileDescriptor.in).getChannel());
  }

  StandardInput(ReadableByteChannel channel) {
    this.channel = channel;
  }

  /** Tells whether stdin is a terminal. Unlike {@link System#console}, this ignores stdout. */
  public static boolean isTerminal() {
    try {
      return Files.readSymbolicLink(Path.of("/proc/self/fd/0"))
          .toString()
          .matches("/dev/(pts/|tty|console).*");
    } catch (IOException unknown) {
      return false;
    }
  }

  /** Waits for some bytes. Returns false at the end of input, on an error, or once closed. */
  boolean read(ByteBuffer chunk) {
    try {
      int count;
      while ((count = channel.read(chunk)) == 0) {
        StandardOutput.pause();
      }
      return count > 0;
    } catch (ClosedChannelException noLongerNeeded) {
      return false;
    } catch (IOException e) {
      // nohup opens stdin for writing only, to indicate that there is no input.
      if (!"Bad file descriptor".equals(e.getMessage())) {
        error = "stdin cannot be read (" + e.getMessage() + ")";
      }
      return false;
    }
  }

  /** Returns the error that ended the input early, if there was one. */
  Optional<String> error() {
    return Optional.ofNullable(error);
  }

  @Override
  public void close() throws IOException {
    channel.close();
  }
}
