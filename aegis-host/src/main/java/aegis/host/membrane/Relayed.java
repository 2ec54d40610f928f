package aegis.host.membrane;

import aegis.api.Limits;
import aegis.api.Session;
import aegis.api.mint.MintedSession;
import aegis.host.audit.Entry;
import aegis.host.audit.Journal;
import aegis.host.call.Verdict;
import java.io.IOException;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** A session whose requests are admitted one by one, in place of its bytes. */
public final class Relayed {
  private final Authority authority;
  private final Journal journal;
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
      Entry start = authority.entry("start").put("kind", "request").put("operation", operation);
      long record = journal.append(start.put("held", authority.scope().label()));
      disclose();
      return new Turn(operation, record, null);
    } catch (IOException e) {
      lineage.refund();
      authority.refusal(Verdict.unaudited(e), operation);
      return new Turn(operation, 0, Verdict.unaudited(e).message());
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

    public void end(String outcome, long sent, long received) {
      if (refusal == null && !ended.getAndSet(true)) {
        Entry entry = authority.entry("call").put("start", record).put("operation", operation);
        entry.put("label", session.label()).put("outcome", outcome);
        journal.note(
            entry.put("stdin", sent).put("stdout", received).millis(System.nanoTime() - began));
      }
    }
  }
}
