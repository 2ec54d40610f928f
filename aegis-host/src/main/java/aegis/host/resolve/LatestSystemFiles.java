package aegis.host.resolve;

import java.time.Duration;

/** Repeats the search for the system's files when something that it depends on has changed. */
public final class LatestSystemFiles {
  private SystemFiles files;
  private long checkedAt = System.nanoTime();

  /** Starts from a search that has just begun. */
  public LatestSystemFiles(SystemFiles first) {
    files = first;
  }

  /** Returns the system's files as they are now, or were at most so long ago. */
  public synchronized SystemFiles get(Duration maxAge) {
    long now = System.nanoTime();
    if (now - checkedAt >= maxAge.toNanos()) {
      checkedAt = now;
      if (!files.areCurrent()) {
        files = new SystemFiles(Runnable::run);
      }
    }
    return files;
  }
}
