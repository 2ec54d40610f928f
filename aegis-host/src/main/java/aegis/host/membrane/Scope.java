package aegis.host.membrane;

import aegis.api.Capability;
import aegis.api.Grant;
import aegis.api.Label;
import aegis.api.Restriction;
import aegis.api.mint.MintedCapability;
import aegis.host.binding.Plan;
import aegis.host.call.Verdict;
import aegis.host.thread.Workers;

/** The membrane's side of a conversation. */
public final class Scope {
  private final String name;
  private final Lineage lineage;
  private final Workers workers;
  private final Flow flow = new Flow();

  Scope(String name, Lineage lineage, Workers workers) {
    this.name = name;
    this.lineage = lineage;
    this.workers = workers;
  }

  public String name() {
    return name;
  }

  Flow flow() {
    return flow;
  }

  Workers workers() {
    return workers;
  }

  public Grant grant(Plan plan) {
    return new Authority(plan, lineage.child(Restriction.none()), this).grant();
  }

  public Capability use(Binding binding) {
    return new Authority(binding.plan(), binding.lineage().within(lineage), this).capability();
  }

  @SuppressWarnings("ReferenceEquality")
  public Relayed serve(Capability capability) {
    if (MintedCapability.backingOf(capability) instanceof Authority authority
        && authority.scope() == this) {
      return new Relayed(authority);
    }
    throw new IllegalArgumentException(capability + " belongs to another conversation");
  }

  public Label label() {
    return flow.label();
  }

  public void receive(Label label) {
    flow.receive(label);
  }

  public void declassify(Label tags) {
    flow.forget(tags);
  }

  public void close() {
    lineage.revoke(Verdict.severed("the conversation has ended"));
  }
}
