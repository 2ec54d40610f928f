package aegis.host.capability;

import aegis.host.admission.DelegationNode;
import aegis.host.admission.InFlightCall;
import aegis.host.audit.AuditEntry;
import aegis.host.audit.AuditWriter;
import aegis.host.outcome.Verdict;
import java.util.List;

/**
 * A revocation that has taken effect: no call is admitted, and those in flight are being killed.
 */
public interface Revocation {
  /** Waits until the tools are dead, and then records the revocation. Call this once. */
  void await();

  /** Revokes a node without waiting. A node that was severed before is not recorded again. */
  static Revocation start(DelegationNode node, String reason, AuditEntry entry, AuditWriter audit) {
    boolean wasLive = node.severance().isEmpty();
    List<InFlightCall> killed = node.revoke(Verdict.severed(reason));
    return () -> {
      killed.forEach(call -> call.outcome().join());
      if (wasLive) {
        audit.note(entry.put("reason", reason).put("severed", killed.size()));
      }
    };
  }
}
