package aegis.host.membrane;

import aegis.host.audit.Entry;
import aegis.host.binding.Plan;
import aegis.host.pool.Pool;

/** A bound tool, from which capabilities are made for any number of conversations. */
public final class Binding {
  private final Plan plan;
  private final Lineage lineage;
  private final Membrane membrane;
  private final Pool pool;

  Binding(Plan plan, Lineage lineage, Membrane membrane) {
    this.plan = plan;
    this.lineage = lineage;
    this.membrane = membrane;
    pool = membrane.pool(plan, lineage);
  }

  public Plan plan() {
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
    Entry entry = new Entry("revocation").put("tool", plan.tool().name());
    Revocation revocation = membrane.revoke(lineage, reason, entry);
    pool.drain();
    return revocation;
  }
}
