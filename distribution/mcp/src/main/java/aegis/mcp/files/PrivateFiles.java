package aegis.mcp.files;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;

/** Files in the state folder, which only their owner may read. */
public final class PrivateFiles {
  private static final Duration MAX_WAIT_FOR_LOCK = Duration.ofSeconds(5);

  private PrivateFiles() {}

  /** Opens a file for appending, and makes it and its folder as needed. */
  public static FileChannel open(Path file) throws IOException {
    Files.createDirectories(requireNonNull(file.getParent()), mode("rwx------"));
    return FileChannel.open(
        file, Set.of(StandardOpenOption.CREATE, StandardOpenOption.APPEND), mode("rw-------"));
  }

  /**
   * Replaces a file's content atomically, so a crash leaves the old or the new. The caller must
   * hold a lock.
   */
  public static void replace(Path file, byte[] content) throws IOException {
    Path next = file.resolveSibling(file.getFileName() + ".next");
    try (FileChannel channel = open(next).truncate(0)) {
      Channels.newOutputStream(channel).write(content);
      channel.force(true);
    }
    Files.move(next, file, StandardCopyOption.ATOMIC_MOVE);
  }

  /** Work on a file. */
  public interface Work {
    void run() throws IOException;
  }

  /** Does some work while no other process holds this lock. It waits a few seconds at most. */
  public static void whileLocked(Path lockFile, Work work) throws IOException {
    long deadline = System.nanoTime() + MAX_WAIT_FOR_LOCK.toNanos();
    try (FileChannel lock = open(lockFile)) {
      while (lock.tryLock() == null) {
        if (System.nanoTime() - deadline > 0) {
          throw new IOException("another process holds " + lockFile);
        }
        LockSupport.parkNanos(Duration.ofMillis(5).toNanos());
      }
      work.run();
    }
  }

  private static FileAttribute<?> mode(String permissions) {
    return PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString(permissions));
  }
}
