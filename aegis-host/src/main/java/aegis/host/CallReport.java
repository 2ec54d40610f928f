package aegis.host;

import aegis.host.outcome.CallDetails;
import aegis.spi.AccessAttempt;
import java.time.Duration;
import java.util.List;

/** The operator's view of one call. */
public final class CallReport {
  private final CallDetails details;

  CallReport(CallDetails details) {
    this.details = details;
  }

  /** Returns the name of the rung that the tool was bound to. */
  public String rung() {
    return details.rung().descriptor().name();
  }

  /** Returns the provenance of the output, such as {@code isolated-process}. */
  public String provenance() {
    return details.rung().descriptor().provenance();
  }

  /** Returns the time from the call to its outcome. */
  public Duration elapsed() {
    return details.elapsed();
  }

  /** Tells whether the sandbox had been prepared ahead of the call. */
  public boolean wasWarm() {
    return details.warm();
  }

  /**
   * Returns a sentence on each name or connection that the tool was refused or could not reach, and
   * on each private folder that it filled, with the fix.
   */
  public List<String> notes() {
    return details.notes();
  }

  /**
   * Returns each distinct thing that the tool tried, in order, if it was built with {@link
   * aegis.host.config.Tool.Builder#reportAccess}. If there were too many, {@link #notes} says so.
   */
  public List<AccessAttempt> attempts() {
    return details.attempts();
  }

  /** Returns how the call ended; for a failure, with the rung's own cause and fix. */
  public String detail() {
    return details.verdict().detail();
  }

  /**
   * Returns the status that a command would exit with: the tool's own, 128 + n after signal n, 124
   * at a limit, 126 or 127 for a program that is not executable or not found, and otherwise 125.
   */
  public int exitStatus() {
    return details.verdict().status();
  }
}
