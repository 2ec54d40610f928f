package aegis.vm;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import aegis.linux.ContentDigest;
import aegis.linux.KernelFiles;
import aegis.linux.ScratchFolder;
import aegis.linux.StaleResources;
import aegis.spi.RungContext;
import aegis.spi.RungException;
import java.io.File;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.Collectors;

/**
 * Caches folders under a hash of their inputs. A folder is built under a temporary name and then
 * renamed, so two hosts may build it at once, and an interrupted build leaves no partial folder.
 */
final class GuestCache {
  interface Key {
    String get() throws IOException, RungException;
  }

  interface FolderBuilder {
    void fill(Path folder) throws IOException, RungException;
  }

  private static final String PREFIX = "vm-";
  private static final String SIZES = "sizes";
  private static final Duration MAX_UNUSED_AGE = Duration.ofDays(30);
  private static final Map<Path, Lock> LOCKS = new ConcurrentHashMap<>();

  private GuestCache() {}

  /** Returns where a folder is kept, whether or not it has been made. */
  static Path path(RungContext context, String kind, Key key) throws RungException {
    try {
      return context
          .cache()
          .resolve(PREFIX + kind + "-" + ContentDigest.of(key.get().getBytes(UTF_8)));
    } catch (IOException e) {
      throw cannotMake(context, kind, e);
    }
  }

  static Path folder(RungContext context, String kind, Key key, FolderBuilder builder)
      throws RungException {
    Path folder = path(context, kind, key);
    try {
      Lock lock = LOCKS.computeIfAbsent(folder, any -> new ReentrantLock());
      lock.lockInterruptibly();
      try {
        if (!isComplete(folder)) {
          build(folder, builder);
        }
      } finally {
        lock.unlock();
      }
      folder.toFile().setLastModified(System.currentTimeMillis());
      return folder;
    } catch (IOException e) {
      throw cannotMake(context, kind, e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new RungException("interrupted while waiting for the guest's " + kind, "", e);
    }
  }

  private static RungException cannotMake(RungContext context, String kind, IOException cause) {
    return new RungException(
        "the guest's " + kind + " cannot be made: " + cause.getMessage(),
        "Check the guest's kernel, and that " + context.cache() + " has 300 MiB free",
        cause);
  }

  static boolean isComplete(Path folder) {
    String expected = KernelFiles.readOrEmpty(folder.resolve(SIZES));
    return !expected.isEmpty() && expected.equals(sizes(folder));
  }

  private static List<File> contents(Path folder) {
    File[] files = folder.toFile().listFiles(file -> !file.getName().equals(SIZES));
    return files == null ? List.of() : Arrays.stream(files).sorted().toList();
  }

  private static String sizes(Path folder) {
    return contents(folder).stream()
        .map(file -> file.getName() + " " + file.length())
        .collect(Collectors.joining("\n"));
  }

  private static void build(Path folder, FolderBuilder builder) throws IOException, RungException {
    Path cache = requireNonNull(folder.getParent());
    long stale = System.currentTimeMillis() - MAX_UNUSED_AGE.toMillis();
    contents(cache).stream()
        .filter(file -> file.getName().startsWith(PREFIX) && file.lastModified() < stale)
        .forEach(file -> discard(file.toPath()));
    try (ScratchFolder scratch = ScratchFolder.in(cache)) {
      Path partial = Files.createDirectory(scratch.path().resolve("partial"));
      builder.fill(partial);
      for (File file : contents(partial)) {
        // Under a jailer the monitor runs as another user. It reaches these files only through a
        // mount.
        Files.setPosixFilePermissions(file.toPath(), PosixFilePermissions.fromString("r--r--r--"));
        try (FileChannel written = FileChannel.open(file.toPath())) {
          written.force(true);
        }
      }
      Files.writeString(partial.resolve(SIZES), sizes(partial));
      if (!isComplete(folder)) {
        discard(folder);
      }
      if (!partial.toFile().renameTo(folder.toFile()) && !isComplete(folder)) {
        throw new IOException(folder + " is in the way");
      }
    }
  }

  /** Has a folder made again when it is next needed, and leaves it in its place until then. */
  static void invalidate(Path folder) {
    try {
      Files.writeString(folder.resolve(SIZES), "", StandardOpenOption.TRUNCATE_EXISTING);
    } catch (IOException missingOrClosed) {
      discard(folder);
    }
  }

  /** Removes a folder if it exists. Machines that were started from it keep running. */
  static void discard(Path folder) {
    Path renamed = folder.resolveSibling(StaleResources.newName());
    try {
      if (folder.toFile().renameTo(renamed.toFile())) {
        new ScratchFolder(renamed).close();
      }
    } catch (IOException e) {
      // The next host to start recognises the name as stale, and removes the folder.
    }
  }
}
