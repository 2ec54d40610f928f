package aegis.conformance;

import java.util.Locale;

/** How a check ended: passed, skipped or failed. Immutable. */
public final class Result {
  private enum Kind {
    PASSED,
    SKIPPED,
    FAILED
  }

  private final Kind kind;
  private final String detail;

  private Result(Kind kind, String detail) {
    this.kind = kind;
    this.detail = detail;
  }

  static Result pass() {
    return new Result(Kind.PASSED, "");
  }

  static Result skip(String reason) {
    return new Result(Kind.SKIPPED, reason);
  }

  static Result fail(String finding) {
    return new Result(Kind.FAILED, finding);
  }

  /** Tells whether the rung kept the promise, and the check's control worked. */
  public boolean passed() {
    return kind == Kind.PASSED;
  }

  /** Tells whether the check was skipped, because the rung or this machine lacks what it needs. */
  public boolean skipped() {
    return kind == Kind.SKIPPED;
  }

  /** Tells whether the rung broke the promise, or the check could not finish. */
  public boolean failed() {
    return kind == Kind.FAILED;
  }

  /** Returns why the check was skipped or failed; an empty string if it passed. */
  public String detail() {
    return detail;
  }

  @Override
  public String toString() {
    return kind.name().toLowerCase(Locale.ROOT) + (passed() ? "" : ": " + detail);
  }
}
