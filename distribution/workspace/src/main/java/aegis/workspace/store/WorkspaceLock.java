package aegis.workspace.store;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.locks.LockSupport;

/**
 * One process's exclusive hold on a workspace. It is a file lock, and so ends when that process is
 * killed.
 */
public final class WorkspaceLock implements AutoCloseable {
  /**
   * What the holder says of itself.
   *
   * @param ports the host's port for each published one
   */
  public record Holder(long pid, boolean isRunning, Map<Integer, Integer> ports) {}

  /**
   * Closing any descriptor of a file drops this process's lock on it, so these are never opened
   * twice.
   */
  private static final Set<Path> HELD = new HashSet<>();

  private static final Duration RETRY_INTERVAL = Duration.ofMillis(10);
  private static final int RETRIES = 50;

  private final WorkspaceFolder folder;
  private final FileChannel file;

  private WorkspaceLock(WorkspaceFolder folder, FileChannel file) {
    this.folder = folder;
    this.file = file;
  }

  /** Returns nothing if another holds the workspace. One who only looks is waited for. */
  public static Optional<WorkspaceLock> acquire(WorkspaceFolder folder) throws IOException {
    for (int round = 0; round < RETRIES; round++) {
      Optional<WorkspaceLock> lock = tryAcquire(folder);
      if (lock.isPresent()) {
        lock.get().announce(false, Map.of());
        return lock;
      }
      LockSupport.parkNanos(RETRY_INTERVAL.toNanos());
    }
    return Optional.empty();
  }

  private static Optional<WorkspaceLock> tryAcquire(WorkspaceFolder folder) throws IOException {
    synchronized (HELD) {
      if (HELD.contains(folder.path())) {
        return Optional.empty();
      }
      FileChannel file =
          FileChannel.open(
              folder.path().resolve("lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
      try {
        if (file.tryLock() != null) {
          HELD.add(folder.path());
          return Optional.of(new WorkspaceLock(folder, file));
        }
        return Optional.empty();
      } finally {
        if (!HELD.contains(folder.path())) {
          file.close();
        }
      }
    }
  }

  /** Returns who holds a workspace, if anyone does. The pid is 0 if the holder has not said it. */
  public static Optional<Holder> holderOf(WorkspaceFolder folder) throws IOException {
    try {
      Optional<WorkspaceLock> free = tryAcquire(folder);
      if (free.isPresent()) {
        free.get().close();
        return Optional.empty();
      }
    } catch (NoSuchFileException noWorkspace) {
      return Optional.empty();
    }
    // The pid is in a link's target, which can be made on a full disk, and replaced in one step.
    String[] words;
    try {
      words = Files.readSymbolicLink(folder.path().resolve("holder")).toString().split(" ", -1);
    } catch (NoSuchFileException notYet) {
      return Optional.of(new Holder(0, false, Map.of()));
    }
    Map<Integer, Integer> ports = new TreeMap<>();
    for (int index = 2; index + 1 < words.length; index += 2) {
      ports.put(Integer.valueOf(words[index]), Integer.valueOf(words[index + 1]));
    }
    return Optional.of(new Holder(Long.parseLong(words[0]), words[1].equals("running"), ports));
  }

  /** Tells other processes who holds the workspace, and what it is doing. */
  public synchronized void announce(boolean isRunning, Map<Integer, Integer> ports) {
    StringBuilder text = new StringBuilder().append(ProcessHandle.current().pid());
    text.append(isRunning ? " running" : " stopped");
    ports.forEach((port, hostPort) -> text.append(' ').append(port).append(' ').append(hostPort));
    Path partial = folder.path().resolve("holder.partial");
    try {
      if (file.isOpen()) {
        Files.deleteIfExists(partial);
        Files.createSymbolicLink(partial, Path.of(text.toString()));
        Files.move(partial, folder.path().resolve("holder"), StandardCopyOption.ATOMIC_MOVE);
      }
    } catch (IOException e) {
      // Others then know less of the holder. The lock still keeps them out.
    }
  }

  @Override
  public synchronized void close() {
    synchronized (HELD) {
      if (file.isOpen()) {
        HELD.remove(folder.path());
        try {
          file.close();
        } catch (IOException e) {
          throw new UncheckedIOException(e);
        }
      }
    }
  }
}
