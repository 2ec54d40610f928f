package aegis.host.membrane;

import aegis.api.Limits;
import aegis.api.Session;
import aegis.host.call.Verdict;
import java.util.Optional;

/** A session whose requests are admitted one by one, in place of its bytes. */
public final class Relayed {
  private final Authority authority;
  private final Session session;

  Relayed(Authority authority) {
    this.authority = authority;
    session = authority.openUnchecked();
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

  public Turn request(String operation) {
    Optional<Verdict> denial = authority.objection().or(authority.lineage()::charge);
    if (denial.isEmpty()) {
      disclose();
    }
    return new Turn(denial.map(Verdict::message));
  }

  /** One request. */
  public record Turn(Optional<String> refusal) {
    public void end(String outcome, long sent, long received) {}
  }
}
