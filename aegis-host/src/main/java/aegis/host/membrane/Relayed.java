package aegis.host.membrane;

import aegis.api.Limits;
import aegis.api.Session;
import aegis.api.mint.MintedSession;
import aegis.host.audit.AuditEntry;
import aegis.host.audit.AuditWriter;
import aegis.host.call.Verdict;
import java.io.IOException;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** A session whose requests are admitted one by one, in place of its bytes. */
public final class Relayed {
  private final Authority authority;
  private final AuditWriter journal;
  private final Session session;

  Relayed(Authority authority) {
    this.authority = authority;
    journal = authority.scope().membrane().journal();
    session = new MintedSession(authority.plan().label(), authority.openUnchecked());
  }

  public Session session() {
    return session;
  }

  public Limits limits() {
    return authority.plan().limits(false);
  }

  public void disclose() {
    authority.scope().receive(session.label());
  }

  public void refuse(String operation, String reason) {
    authority.refusal(Verdict.refused(reason), operation);
  }

  public Turn request(String operation) {
    Lineage lineage = authority.lineage();
    Optional<Verdict> denial = lineage.severance().or(authority::objection).or(lineage::charge);
    if (denial.isPresent()) {
      authority.refusal(denial.get(), operation);
      return new Turn(operation, 0, denial.get().message());
    }
    try {
      AuditEntry start =
          authority.entry("start").put("kind", "request").put("operation", operation);
      start.put("held", authority.scope().label());
      long record = journal.append(start, () -> lineage.severance().isEmpty());
      disclose();
      return new Turn(operation, record, null);
    } catch (IOException e) {
      lineage.refund();
      Verdict refusal = lineage.severance().orElseGet(() -> Verdict.unaudited(e));
      authority.refusal(refusal, operation);
      return new Turn(operation, 0, refusal.message());
    }
  }

  /** One request. */
  public final class Turn {
    private final String operation;
    private final long record;
    private final @Nullable String refusal;
    private final long began = System.nanoTime();
    private final AtomicBoolean ended = new AtomicBoolean();

    private Turn(String operation, long record, @Nullable String refusal) {
      this.operation = operation;
      this.record = record;
      this.refusal = refusal;
    }

    public Optional<String> refusal() {
      return Optional.ofNullable(refusal);
    }

    public void end(String outcome, boolean isError, long sent, long received) {
      if (refusal == null && !ended.getAndSet(true)) {
        AuditEntry entry = authority.entry("call").put("start", record).put("operation", operation);
        entry.put("label", session.label()).put("outcome", outcome);
        if (isError) {
          entry.put("isError", true);
        }
        journal.note(
            entry.put("stdin", sent).put("stdout", received).millis(System.nanoTime() - began));
      }
    }
  }
}
