package aegis.host.membrane;

import aegis.api.Capability;
import aegis.api.Grant;
import aegis.api.Outcome;
import aegis.api.Request;
import aegis.api.Restriction;
import aegis.api.Session;
import aegis.api.mint.MintedCapability;
import aegis.api.mint.MintedGrant;
import aegis.api.mint.MintedSession;
import aegis.host.binding.Plan;
import aegis.host.call.Call;
import aegis.host.call.LiveSession;
import aegis.host.call.OneShot;
import aegis.host.call.Verdict;
import aegis.spi.Feature;
import aegis.spi.Launch;
import java.util.Optional;

/** What stands behind a capability. Every call passes through here. */
record Authority(Plan plan, Lineage lineage, Scope scope) implements MintedCapability.Backing {
  Capability capability() {
    return new MintedCapability(plan.tool().name(), this);
  }

  Grant grant() {
    return new MintedGrant(
        capability(), () -> lineage.revoke(Verdict.severed("the capability was revoked")));
  }

  @Override
  public Outcome invoke(Request request) {
    OneShot shot = new OneShot(plan, scope.workers());
    admit(shot.call(), request, objection()).ifPresent(launch -> shot.begin(launch, request));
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
  Session openUnchecked() {
    return new MintedSession(plan.label(), start(Request.empty(), Optional.empty()));
  }

  private LiveSession start(Request request, Optional<Verdict> objection) {
    LiveSession session = new LiveSession(plan, scope.workers());
    Optional<Verdict> obstacle =
        plan.rung().offers(Feature.SESSIONS)
            ? objection
            : Optional.of(Verdict.refused("this tool has no sessions"));
    admit(session.call(), request, obstacle).ifPresent(launch -> session.begin(launch, request));
    return session;
  }

  @Override
  public Grant delegate(Restriction restriction) {
    // A severed capability must not go on answering questions about the files that it had.
    Plan narrower = lineage.severance().isPresent() ? plan : plan.narrowed(restriction);
    return new Authority(narrower, lineage.child(restriction), scope).grant();
  }

  /** Returns why the conversation may not now send anything to the tool. */
  Optional<Verdict> objection() {
    return scope.flow().objection(plan).map(Verdict::refused);
  }

  /** Returns what to launch, or else ends the call. A refusal costs none of the budget. */
  private Optional<Launch> admit(Call call, Request request, Optional<Verdict> obstacle) {
    if (obstacle.isPresent()) {
      call.end(lineage.severance().orElse(obstacle.get()));
      return Optional.empty();
    }
    Launch launch;
    try {
      launch = plan.launch(request);
    } catch (IllegalArgumentException e) {
      call.end(lineage.severance().orElse(Verdict.refused(String.valueOf(e.getMessage()))));
      return Optional.empty();
    }
    Optional<Verdict> denial = lineage.admit(call);
    denial.ifPresent(call::end);
    return denial.isPresent() ? Optional.empty() : Optional.of(launch);
  }
}
