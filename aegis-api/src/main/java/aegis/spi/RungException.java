package aegis.spi;

import org.jspecify.annotations.Nullable;

/** A rung could not do what was asked. The operator sees the text; the agent never does. */
public class RungException extends Exception {
  private static final long serialVersionUID = 1L;

  private final String fix;

  /** Takes what went wrong, and what the operator can do about it (or an empty string). */
  public RungException(String reason, String fix) {
    this(reason, fix, null);
  }

  /** As {@link #RungException(String, String)}, with a cause. */
  public RungException(String reason, String fix, @Nullable Throwable cause) {
    super(reason, cause);
    this.fix = fix;
  }

  /** Returns what went wrong. */
  public String reason() {
    return String.valueOf(getMessage());
  }

  /** Returns what the operator can do, or an empty string. */
  public String fix() {
    return fix;
  }
}
