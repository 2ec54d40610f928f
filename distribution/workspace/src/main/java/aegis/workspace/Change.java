package aegis.workspace;

import java.util.List;
import java.util.Locale;

/** A file, link or empty folder that an apply would change. Immutable. */
public final class Change {
  /** What would happen to the real file. */
  public enum Kind {
    /** It would be made. */
    ADDED,
    /** Its content, mode or type would change. */
    MODIFIED,
    /** It would be removed. */
    DELETED
  }

  private final String path;
  private final Kind kind;
  private final boolean isConflict;
  private final List<String> warnings;

  Change(String path, Kind kind, boolean isConflict, List<String> warnings) {
    this.path = path;
    this.kind = kind;
    this.isConflict = isConflict;
    this.warnings = List.copyOf(warnings);
  }

  /**
   * Returns the path, relative to the workspace's working directory if it lies in that. The tool
   * chose it, so escape it before showing it. Bytes that are not UTF-8 are U+FFFD.
   */
  public String path() {
    return path;
  }

  /** Returns what would happen. */
  public Kind kind() {
    return kind;
  }

  /** Tells whether the user has changed the real file too, since staging began. */
  public boolean isConflict() {
    return isConflict;
  }

  /** Returns what a reviewer should not miss, such as that the file will later run unconfined. */
  public List<String> warnings() {
    return warnings;
  }

  @Override
  public String toString() {
    return kind.name().toLowerCase(Locale.ROOT) + " " + path;
  }
}
