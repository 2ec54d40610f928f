package aegis.cli.relay;

import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.FileChannel;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * This process's stdin. It is read as a channel, since closing one wakes its reader: the JVM delays
 * its exit for a thread that is still blocked in a read.
 */
final class StandardInput implements AutoCloseable {
  private final FileChannel channel = new FileInputStream(FileDescriptor.in).getChannel();
  private @Nullable String loss;

  /** Waits for some bytes, and returns false at the end. */
  boolean read(ByteBuffer chunk) {
    try {
      int count;
      while ((count = channel.read(chunk)) == 0) {
        StandardOutput.pause();
      }
      return count > 0;
    } catch (ClosedChannelException toolHasEnded) {
      return false;
    } catch (IOException e) {
      // nohup leaves stdin open for writing only, and means by it that there is no input.
      if (!"Bad file descriptor".equals(e.getMessage())) {
        loss = "stdin cannot be read (" + e.getMessage() + "), so the tool's input was cut short";
      }
      return false;
    }
  }

  /** Returns why the input ended early, if it did. */
  Optional<String> loss() {
    return Optional.ofNullable(loss);
  }

  @Override
  public void close() throws IOException {
    channel.close();
  }
}
