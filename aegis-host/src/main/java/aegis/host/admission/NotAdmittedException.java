package aegis.host.admission;

import aegis.host.outcome.Verdict;

/** A call or a request must not reach its tool. */
public final class NotAdmittedException extends Exception {
  private static final long serialVersionUID = 1L;

  private final transient Verdict verdict;

  public NotAdmittedException(Verdict verdict) {
    super(verdict.message(), null, false, false);
    this.verdict = verdict;
  }

  public Verdict verdict() {
    return verdict;
  }
}
