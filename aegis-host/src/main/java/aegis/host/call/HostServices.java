package aegis.host.call;

import aegis.host.admission.CallKind;
import aegis.host.admission.ConcurrencyLimiter;
import aegis.host.audit.AuditWriter;
import aegis.host.environment.SystemAccess;
import aegis.host.notice.Notices;
import aegis.host.thread.Workers;

/** What all calls of one host share. */
public record HostServices(
    Workers workers,
    AuditWriter audit,
    Notices notices,
    SystemAccess system,
    ConcurrencyLimiter calls,
    ConcurrencyLimiter sessions) {
  /** For each call that may run, this many of one conversation may wait, and sessions may live. */
  private static final int PER_RUNNING_CALL = 16;

  public HostServices(
      Workers workers, AuditWriter audit, Notices notices, SystemAccess system, int concurrency) {
    this(
        workers,
        audit,
        notices,
        system,
        new ConcurrencyLimiter(concurrency, PER_RUNNING_CALL * concurrency),
        // A session may keep its place for days, so sessions never queue.
        new ConcurrencyLimiter(PER_RUNNING_CALL * concurrency, 0));
  }

  ConcurrencyLimiter limiter(CallKind kind) {
    return kind.isSession() ? sessions : calls;
  }
}
