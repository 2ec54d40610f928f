package aegis.workspace.staging;

import aegis.workspace.files.FileEntry;
import aegis.workspace.files.StoredFiles;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * What is known of a real folder as it was when staging began, by which to tell what the user has
 * changed since. A file that is not recorded counts as changed if its ctime is later than that.
 */
final class Baseline {
  /** Enough of a file to notice that it has changed. */
  record Stamp(int mode, long size, long modified, long inode, long changed) {
    /** A folder's times and size follow its entries, so they are left out. */
    static Stamp of(FileEntry entry) {
      return entry.isFolder()
          ? new Stamp(entry.mode() & (FileEntry.TYPE | 0777), 0, 0, 0, 0)
          : new Stamp(entry.mode(), entry.size(), entry.modified(), entry.inode(), entry.changed());
    }

    /** Tells whether a file looks like a copy that nobody has touched. */
    boolean isCopiedBy(FileEntry copy) {
      Stamp other = of(copy);
      int compared = FileEntry.TYPE | 0777;
      return (mode & compared) == (other.mode & compared)
          && size == other.size
          && modified == other.modified;
    }
  }

  /** Twice the longest tick of Linux's clock. */
  private static final int MAX_TICK_MILLIS = 20;

  private final Path file;
  private final Map<String, Stamp> stamps = new TreeMap<>();
  private long since;
  private boolean isSaved = true;

  private Baseline(Path file) {
    this.file = file;
  }

  static Baseline empty(Path file) {
    return new Baseline(file);
  }

  /** If the file is missing, everything that exists counts as changed by the user. */
  static Baseline read(Path file) throws IOException {
    Baseline baseline = new Baseline(file);
    JsonNode stored;
    try {
      stored = StoredFiles.read(file).orElseGet(StoredFiles::newDocument);
    } catch (IOException e) {
      throw new IOException(
          e.getMessage() + ". Without that file, the staged changes still open, but as conflicts",
          e);
    }
    baseline.since = stored.path("since").asLong();
    for (Map.Entry<String, JsonNode> each : stored.path("files").properties()) {
      JsonNode n = each.getValue();
      baseline.stamps.put(
          each.getKey(),
          new Stamp(
              n.path(0).asInt(),
              n.path(1).asLong(),
              n.path(2).asLong(),
              n.path(3).asLong(),
              n.path(4).asLong()));
    }
    return baseline;
  }

  /**
   * Starts and saves the baseline. The kernel dates files by a clock that moves in ticks, so this
   * returns only when that has passed the start. A change could otherwise pass for an older one.
   */
  void startNow() throws IOException {
    Instant now = Instant.now();
    since = TimeUnit.SECONDS.toNanos(now.getEpochSecond()) + now.getNano();
    isSaved = false;
    save();
    for (int millis = 0; millis < MAX_TICK_MILLIS && fileClock() <= since; millis++) {
      LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(1));
    }
  }

  /** Returns the time that a new file gets. A file that has been examined may get a finer one. */
  private long fileClock() throws IOException {
    Path probe = Files.createFile(file.resolveSibling("clock"));
    try {
      return Files.getLastModifiedTime(probe).to(TimeUnit.NANOSECONDS);
    } finally {
      Files.delete(probe);
    }
  }

  boolean isOlder(FileEntry entry) {
    return entry.changed() <= since;
  }

  Optional<Stamp> stamp(String path) {
    return Optional.ofNullable(stamps.get(path));
  }

  /** Records a real file, or that there is none. */
  void set(String path, Optional<FileEntry> real) {
    real.ifPresentOrElse(entry -> stamps.put(path, Stamp.of(entry)), () -> stamps.remove(path));
    isSaved = false;
  }

  /** Records a real file that the tool has covered, unless the user has already changed it. */
  void addIfOriginal(String path, FileEntry real) {
    if (!stamps.containsKey(path) && (real.isFolder() || isOlder(real))) {
      set(path, Optional.of(real));
    }
  }

  /** Tells whether the user has made, changed or removed the real file. */
  boolean isChanged(String path, @Nullable FileEntry real) {
    Stamp stamp = stamps.get(path);
    if (real == null) {
      return stamp != null;
    }
    return stamp == null ? !real.isFolder() && !isOlder(real) : !stamp.equals(Stamp.of(real));
  }

  void save() throws IOException {
    if (isSaved) {
      return;
    }
    ObjectNode document = StoredFiles.newDocument().put("since", since);
    ObjectNode files = document.putObject("files");
    stamps.forEach(
        (path, stamp) ->
            files
                .putArray(path)
                .add(stamp.mode())
                .add(stamp.size())
                .add(stamp.modified())
                .add(stamp.inode())
                .add(stamp.changed()));
    StoredFiles.write(file, document);
    isSaved = true;
  }
}
