package aegis.host.membrane;

import aegis.host.binding.Plan;
import aegis.host.call.Verdict;

/** A bound tool, from which capabilities are made for any number of conversations. */
public final class Binding {
  private final Plan plan;
  private final Lineage lineage;

  Binding(Plan plan, Lineage lineage) {
    this.plan = plan;
    this.lineage = lineage;
  }

  public Plan plan() {
    return plan;
  }

  Lineage lineage() {
    return lineage;
  }

  /** Severs every capability that was made from this. */
  public void revoke(String reason) {
    lineage.revoke(Verdict.severed(reason));
  }
}
