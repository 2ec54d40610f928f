package aegis.linux;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.jna.LastErrorException;
import com.sun.jna.Native;
import com.sun.jna.Platform;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.Optional;
import java.util.Set;

/**
 * A pipe through which the kernel moves one socket's data into another pipe, without copying. The
 * data waits here so that the caller can first announce its length. Only one thread may use it.
 */
public final class SplicePipe implements Closeable {
  private static final int O_WRONLY = 1;
  private static final int O_CLOEXEC = 0x80000;
  private static final int F_SETPIPE_SZ = 1031;
  private static final int POLLIN = 1;
  private static final int EINTR = 4;
  private static final int EAGAIN = 11;

  /** EPERM, EINVAL and ENOSYS: this kernel, or a filter, does not let the socket be spliced. */
  private static final Set<Integer> UNSUPPORTED = Set.of(1, 22, 38);

  /** The calls that are made for every frame. Direct binding makes them several times faster. */
  private static final class Direct {
    static {
      Native.register(Direct.class, Platform.C_LIBRARY_NAME);
    }

    private Direct() {}

    static native int poll(int[] events, long count, int millis);

    static native long splice(
        int from, long fromOffset, int to, long toOffset, long maxBytes, int flags);
  }

  private final int[] ends = {-1, -1};
  private final int capacity;
  private int target = -1;
  private Optional<SocketHandle> socket = Optional.empty();

  private SplicePipe(int capacity) {
    this.capacity = capacity;
  }

  /**
   * Opens a splice pipe that drains into the pipe at this path, or returns nothing where that is
   * not possible.
   */
  public static Optional<SplicePipe> toward(Path pipe, int capacity) {
    if (!LinuxSyscalls.isNativeAccessAllowed()) {
      return Optional.empty();
    }
    SplicePipe splicePipe = new SplicePipe(capacity);
    try {
      LinuxSyscalls.call("pipe2", splicePipe.ends, O_CLOEXEC);
      LinuxSyscalls.call("fcntl", splicePipe.ends[0], F_SETPIPE_SZ, capacity);
      splicePipe.target =
          LinuxSyscalls.call("open", (pipe + "\0").getBytes(UTF_8), O_WRONLY | O_CLOEXEC);
      return Optional.of(splicePipe);
    } catch (LastErrorException | LinkageError unsupported) {
      splicePipe.close();
      return Optional.empty();
    }
  }

  /**
   * Waits for the socket with these ends, and takes what it has. This pipe must be empty, and the
   * socket must be open until this returns.
   *
   * @return the number of bytes, -1 at their end, or 0 if the socket must be read in the usual way
   */
  public int fill(InetSocketAddress local, InetSocketAddress remote) throws IOException {
    if (socket.isEmpty()) {
      socket = SocketHandle.find(local, remote);
    }
    while (socket.isPresent() && socket.get().isOpen()) {
      int descriptor = socket.get().descriptor();
      int count = splice(descriptor, ends[1], capacity);
      if (count >= 0) {
        return count == 0 ? -1 : count;
      }
      if (UNSUPPORTED.contains(Native.getLastError())) {
        break;
      }
      requireTransientError();
      // A struct pollfd is an int and two shorts, here little-endian.
      Direct.poll(new int[] {descriptor, POLLIN}, 1, -1);
    }
    return 0;
  }

  /** Moves this many of the waiting bytes into the target pipe, and blocks while that is full. */
  public void drain(int count) throws IOException {
    for (int left = count; left > 0; ) {
      int moved = splice(ends[0], target, left);
      if (moved < 0) {
        requireTransientError();
      } else {
        left -= moved;
      }
    }
  }

  private static int splice(int from, int to, int maxBytes) {
    return (int) Direct.splice(from, 0, to, 0, maxBytes, 0);
  }

  private static void requireTransientError() throws IOException {
    int error = Native.getLastError();
    if (error != EINTR && error != EAGAIN) {
      throw new IOException("splice failed with error " + error);
    }
  }

  @Override
  public void close() {
    for (int fd : new int[] {ends[0], ends[1], target}) {
      if (fd >= 0) {
        LinuxSyscalls.call("close", fd);
      }
    }
    ends[0] = -1;
    ends[1] = -1;
    target = -1;
  }
}
