package aegis.host.membrane;

import aegis.api.Capability;
import aegis.api.Grant;
import aegis.api.Limit;
import aegis.api.Outcome;
import aegis.api.Request;
import aegis.api.Restriction;
import aegis.api.Session;
import aegis.api.mint.MintedCapability;
import aegis.api.mint.MintedGrant;
import aegis.api.mint.MintedSession;
import aegis.host.audit.AuditEntry;
import aegis.host.call.LiveSession;
import aegis.host.call.OneShot;
import aegis.host.call.Verdict;
import aegis.host.pool.SandboxPool;
import aegis.host.resolve.ResolvedTool;
import aegis.spi.Feature;
import aegis.spi.RungDescriptor;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/**
 * What stands behind a capability. Every call passes through here.
 *
 * @param pool where its sandboxes wait; none once a delegation has changed what they must show
 */
record Authority(ResolvedTool plan, Lineage lineage, Scope scope, @Nullable SandboxPool pool)
    implements MintedCapability.Backing {
  Capability capability() {
    return new MintedCapability(plan.tool().name(), this);
  }

  /** Takes what else to do at revocation. */
  Grant grant(Runnable then) {
    return new MintedGrant(
        capability(),
        () -> {
          Revocation revocation =
              scope.membrane().revoke(lineage, "the capability was revoked", entry("revocation"));
          then.run();
          revocation.await();
        });
  }

  @Override
  public Outcome invoke(Request request) {
    return invoke(request, bytes -> true);
  }

  Outcome invoke(Request request, LongPredicate reserve) {
    Passage passage = new Passage(this, false);
    OneShot shot = new OneShot(plan, scope.membrane().workers(), pool, passage, reserve);
    passage
        .admit(shot.call(), request, objection())
        .ifPresent(launch -> shot.begin(launch, request));
    Outcome outcome = shot.await();
    if (shot.call().hasStarted()) {
      scope.receive(outcome.label());
    }
    return outcome;
  }

  @Override
  public Session open(Request request) {
    return new MintedSession(plan.label(), new CheckedSession(start(request, objection()), this));
  }

  /** Opens a session that is given nothing of the agent's, and so needs no flow check yet. */
  LiveSession openUnchecked() {
    return start(Request.empty(), Optional.empty());
  }

  private LiveSession start(Request request, Optional<Verdict> objection) {
    Passage passage = new Passage(this, true);
    LiveSession session = new LiveSession(plan, scope.membrane().workers(), pool, passage);
    Optional<Verdict> obstacle =
        plan.rung().offers(Feature.SESSIONS)
            ? objection
            : Optional.of(Verdict.refused("this tool has no sessions"));
    passage
        .admit(session.call(), request, obstacle)
        .ifPresent(launch -> session.begin(launch, request));
    return session;
  }

  @Override
  public Grant delegate(Restriction restriction) {
    ResolvedTool narrower;
    try {
      // A severed capability must not go on answering questions about the files that it had.
      narrower = lineage.severance().isPresent() ? plan : plan.narrowed(restriction);
    } catch (IllegalArgumentException e) {
      refusal(Verdict.refused("it asks for what the capability lacks"), "delegate");
      throw e;
    }
    SandboxPool shared = narrower.hasSandboxOf(plan) ? pool : null;
    Authority child = new Authority(narrower, lineage.child(restriction), scope, shared);
    AuditEntry entry = child.entry("delegation").put("parent", lineage.id());
    restriction.calls().ifPresent(calls -> entry.put("calls", calls));
    restriction.lease().ifPresent(lease -> entry.put("lease", lease.toString()));
    try {
      scope.membrane().journal().append(entry.put("narrows", narrowed(restriction)));
    } catch (IOException e) {
      child.lineage.revoke(Verdict.unaudited(e));
      tellOperator("a delegation was refused: " + e.getMessage());
    }
    return child.grant(() -> {});
  }

  private static List<String> narrowed(Restriction restriction) {
    List<String> kinds = new ArrayList<>();
    restriction.readable().ifPresent(kept -> kinds.add("files"));
    restriction.variables().ifPresent(kept -> kinds.add("variables"));
    restriction.network().ifPresent(kept -> kinds.add("network"));
    Limit.all().stream().filter(restriction.limits()::bounds).forEach(l -> kinds.add(l.name()));
    return kinds;
  }

  /** Returns why the conversation may not now send anything to the tool. */
  Optional<Verdict> objection() {
    return scope.flow().objection(plan).map(Verdict::refused);
  }

  /** Starts a record about this capability. */
  AuditEntry entry(String event) {
    RungDescriptor rung = plan.rung().descriptor();
    return scope
        .entry(event)
        .put("tool", plan.tool().name())
        .put("capability", lineage.id())
        .put("rung", rung.name())
        .put("provenance", rung.provenance());
  }

  /** Records that something did not reach the tool. The operation may be empty. */
  void refusal(Verdict verdict, String operation) {
    AuditEntry entry = entry("refusal");
    if (!operation.isEmpty()) {
      entry.put("operation", operation);
    }
    entry.put("outcome", verdict.kind().word()).put("reason", verdict.reason());
    scope.membrane().journal().note(entry.put("held", scope.label()));
    tellOperator((operation.isEmpty() ? "" : operation + ": ") + verdict.notice());
  }

  void tellOperator(String text) {
    String subject = plan.tool().toString();
    scope
        .membrane()
        .notices()
        .throttled(plan.tool().name(), text.contains(subject) ? text : subject + ": " + text);
  }
}
