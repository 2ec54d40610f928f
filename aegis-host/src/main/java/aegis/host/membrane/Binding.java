package aegis.host.membrane;

import aegis.host.audit.AuditEntry;
import aegis.host.pool.SandboxPool;
import aegis.host.resolve.ResolvedTool;

/** A bound tool, from which capabilities are made for any number of conversations. */
public final class Binding {
  private final ResolvedTool plan;
  private final Lineage lineage;
  private final Membrane membrane;
  private final SandboxPool pool;

  Binding(ResolvedTool plan, Lineage lineage, Membrane membrane) {
    this.plan = plan;
    this.lineage = lineage;
    this.membrane = membrane;
    pool = membrane.pool(plan, lineage);
  }

  public ResolvedTool plan() {
    return plan;
  }

  Membrane membrane() {
    return membrane;
  }

  Authority within(Scope scope, Lineage conversation) {
    return new Authority(plan, lineage.within(conversation), scope, pool);
  }

  /** Tells whether the tool has run at any time since this was last asked. */
  public boolean hasRunSinceAsked() {
    return lineage.wasBusy();
  }

  /** Severs every capability that was made from this, and does not wait. */
  public Revocation revoke(String reason) {
    AuditEntry entry = new AuditEntry("revocation").put("tool", plan.tool().name());
    Revocation revocation = membrane.revoke(lineage, reason, entry);
    pool.drain();
    return revocation;
  }
}
