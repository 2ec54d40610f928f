package aegis.spi;

import static java.util.Objects.requireNonNull;

import java.util.Locale;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Something that a tool tried to do with a file or an endpoint, whether or not that worked. The
 * tool chose the target, so treat it as untrusted text. Immutable.
 */
public final class AccessAttempt {
  /** What the tool tried. Expect later releases to add kinds. */
  public enum Kind {
    /** To learn whether a file exists, or its attributes. */
    EXAMINE,
    /** To read or execute a file, or to list a folder. */
    READ,
    /** To change a file's content or attributes. */
    WRITE,
    /** To make a file, folder or link, if there is none of that name. */
    CREATE,
    /** To delete, move or replace what has that name. */
    REMOVE,
    /** To open a TCP connection. */
    CONNECT
  }

  private final Kind kind;
  private final String target;

  private AccessAttempt(Kind kind, String target) {
    this.kind = requireNonNull(kind);
    this.target = requireNonNull(target);
  }

  /** Returns an attempt on a target that is written as {@link #target} says. */
  public static AccessAttempt of(Kind kind, String target) {
    return new AccessAttempt(kind, target);
  }

  /** Returns what the tool tried. */
  public Kind kind() {
    return kind;
  }

  /**
   * Returns an absolute path in the sandbox, with its links and dots as the tool gave them. For
   * {@link Kind#CONNECT}, returns the {@link Endpoint} as text.
   */
  public String target() {
    return target;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof AccessAttempt that && kind == that.kind && target.equals(that.target);
  }

  @Override
  public int hashCode() {
    return Objects.hash(kind, target);
  }

  @Override
  public String toString() {
    return kind.name().toLowerCase(Locale.ROOT) + " " + target;
  }
}
