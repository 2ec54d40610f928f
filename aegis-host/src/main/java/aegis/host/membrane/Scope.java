package aegis.host.membrane;

import aegis.api.Capability;
import aegis.api.Grant;
import aegis.api.Label;
import aegis.api.Outcome;
import aegis.api.Request;
import aegis.api.Restriction;
import aegis.api.mint.MintedCapability;
import aegis.host.audit.AuditEntry;
import aegis.host.pool.SandboxPool;
import aegis.host.resolve.ResolvedTool;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Collections;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.function.LongPredicate;

/** The membrane's side of a conversation. */
public final class Scope {
  private final String name;
  private final Lineage lineage;
  private final Membrane membrane;
  private final Flow flow = new Flow();

  /** Those of its own grants. A pool that holds sandboxes is kept alive by the reserve. */
  private final Set<SandboxPool> pools = Collections.newSetFromMap(new WeakHashMap<>());

  Scope(String name, Lineage lineage, Membrane membrane) {
    this.name = name;
    this.lineage = lineage;
    this.membrane = membrane;
  }

  public String name() {
    return name;
  }

  Flow flow() {
    return flow;
  }

  Membrane membrane() {
    return membrane;
  }

  AuditEntry entry(String event) {
    return new AuditEntry(event).put("conversation", name);
  }

  public Grant grant(ResolvedTool plan) {
    Lineage own = lineage.child(Restriction.none());
    SandboxPool pool = membrane.pool(plan, own);
    synchronized (pools) {
      pools.add(pool);
    }
    return new Authority(plan, own, this, pool).grant(pool::drain);
  }

  @SuppressWarnings("ReferenceEquality")
  public Capability use(Binding binding) {
    if (binding.membrane() != membrane) {
      throw new IllegalArgumentException("the conversation " + name + " is another host's");
    }
    return binding.within(this, lineage).capability();
  }

  public Relayed serve(Capability capability) {
    return new Relayed(own(capability));
  }

  public Outcome invoke(Capability capability, Request request, LongPredicate reserve) {
    return own(capability).invoke(request, reserve);
  }

  @SuppressWarnings("ReferenceEquality")
  private Authority own(Capability capability) {
    if (MintedCapability.backingOf(capability) instanceof Authority authority
        && authority.scope() == this) {
      return authority;
    }
    throw new IllegalArgumentException(capability + " belongs to another conversation");
  }

  public Label label() {
    return flow.label();
  }

  public void receive(Label label) {
    flow.receive(label);
  }

  public void refuse(String tool, String operation, String reason) {
    AuditEntry entry = entry("refusal").put("tool", tool).put("operation", operation);
    membrane
        .journal()
        .note(entry.put("outcome", "refused").put("reason", reason).put("held", label()));
    // The name may be an agent's invention, so all such refusals count as one source.
    membrane
        .notices()
        .throttled("", "%s of \"%s\" was refused: %s".formatted(operation, tool, reason));
  }

  public void declassify(Label tags) {
    try {
      membrane.journal().append(entry("declassification").put("label", tags).put("held", label()));
    } catch (IOException e) {
      throw new UncheckedIOException(e.getMessage(), e);
    }
    flow.forget(tags);
  }

  public void close() {
    Revocation revocation =
        membrane.revoke(lineage, "the conversation has ended", entry("revocation"));
    synchronized (pools) {
      pools.forEach(SandboxPool::drain);
    }
    revocation.await();
  }
}
