package aegis.linux;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.jna.LastErrorException;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;

/**
 * Holds open the file that a path without symbolic links named at one instant, so that later
 * renames do not affect it.
 */
public final class PinnedFile implements Closeable {
  private static final long SYS_OPENAT2 = 437; // Linux 5.6
  private static final long SIZE_OF_OPEN_HOW = 24;
  private static final long[] PATH_CLOEXEC_NO_SYMLINKS = {0x200000 | 0x80000, 0, 4};

  private final int descriptor;

  private PinnedFile(int descriptor) {
    this.descriptor = descriptor;
  }

  /** Takes an absolute path. Pinning a device or a FIFO does not open it. */
  public static PinnedFile at(String path) throws IOException {
    byte[] name = (path + "\0").getBytes(UTF_8);
    try {
      return new PinnedFile(
          LinuxSyscalls.call(
              "syscall",
              SYS_OPENAT2,
              -1L,
              name,
              PATH_CLOEXEC_NO_SYMLINKS.clone(),
              SIZE_OF_OPEN_HOW));
    } catch (LastErrorException | LinkageError e) {
      throw new IOException(
          path + " is gone, or has been replaced by a link: " + e.getMessage(), e);
    }
  }

  /** Returns a link to the file, which is valid until {@link #close}. */
  public Path path() {
    return Path.of("/proc/self/fd/" + descriptor);
  }

  /** Returns "DEVICE:INODE". */
  public String identity() throws IOException {
    Map<String, Object> file = Files.readAttributes(path(), "unix:dev,ino");
    return file.get("dev") + ":" + file.get("ino");
  }

  @Override
  public void close() {
    LinuxSyscalls.call("close", descriptor);
  }
}
