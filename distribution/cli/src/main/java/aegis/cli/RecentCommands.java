package aegis.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import aegis.daemon.call.CallRequest;
import aegis.host.BoundTool;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The commands that the daemon has served lately, each with its bound tool. A command that is
 * repeated so finds a sandbox ready. An entry serves one call at a time.
 */
final class RecentCommands {
  private static final int MAX_ENTRIES = 8;

  /** A tool keeps two sandboxes ready, unless its config asks for more. */
  static final int MAX_SANDBOXES = 2 * MAX_ENTRIES;

  private static final Duration LIFETIME = Duration.ofMinutes(1);

  /**
   * A parsed command and its tool.
   *
   * @param mounts the mount table from before the tool was bound
   */
  record Entry(ToolCommand command, BoundTool bound, String mounts) {}

  private record Kept(Entry entry, long since) {}

  /** By working directory and arguments, with the oldest first. */
  private final Map<List<Object>, Kept> entries = new LinkedHashMap<>();

  /** A waiting sandbox does not see what has been mounted or unmounted in a grant since. */
  static String mounts() {
    try (InputStream in = new FileInputStream("/proc/self/mountinfo")) {
      return new String(in.readAllBytes(), ISO_8859_1);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static List<Object> keyOf(CallRequest request) {
    return List.of(request.directory(), request.arguments());
  }

  /** Removes and returns the entry for a command, unless the mounts have changed. */
  Optional<Entry> take(CallRequest request) {
    Kept kept;
    synchronized (this) {
      kept = entries.remove(keyOf(request));
    }
    if (kept != null && !kept.entry().mounts().equals(mounts())) {
      kept.entry().bound().close();
      return Optional.empty();
    }
    return Optional.ofNullable(kept).map(Kept::entry);
  }

  /** Takes over an entry whose call has ended. */
  synchronized void keep(CallRequest request, Entry entry) {
    // A bound image could not be removed from the store.
    if (entry.bound().report().image().isPresent()
        || !entry.mounts().equals(mounts())
        || entries.putIfAbsent(keyOf(request), new Kept(entry, System.nanoTime())) != null) {
      entry.bound().close();
    }
    expire();
  }

  /** Closes the entries that are too old, or too many. */
  synchronized void expire() {
    for (Iterator<Kept> oldest = entries.values().iterator(); oldest.hasNext(); ) {
      Kept kept = oldest.next();
      if (entries.size() <= MAX_ENTRIES && System.nanoTime() - kept.since() < LIFETIME.toNanos()) {
        return;
      }
      oldest.remove();
      kept.entry().bound().close();
    }
  }
}
