package aegis.host.membrane;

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
import aegis.host.thread.Workers;
import aegis.spi.Feature;
import aegis.spi.Launch;
import java.util.Optional;

/** What stands behind a capability. Every call passes through here. */
record Authority(Plan plan, Lineage lineage, Workers workers) implements MintedCapability.Backing {
  Grant grant() {
    return new MintedGrant(
        new MintedCapability(plan.tool().name(), this),
        () -> lineage.revoke(Verdict.severed("the capability was revoked")));
  }

  @Override
  public Outcome invoke(Request request) {
    OneShot shot = new OneShot(plan, workers);
    admit(shot.call(), request).ifPresent(launch -> shot.begin(launch, request));
    return shot.await();
  }

  @Override
  public Session open(Request request) {
    LiveSession session = new LiveSession(plan, workers);
    if (plan.rung().offers(Feature.SESSIONS)) {
      admit(session.call(), request).ifPresent(launch -> session.begin(launch, request));
    } else {
      session.call().end(lineage.severance().orElse(Verdict.refused("this tool has no sessions")));
    }
    return new MintedSession(plan.tool().label(), session);
  }

  @Override
  public Grant delegate(Restriction restriction) {
    // A severed capability must not go on answering questions about the files that it had.
    Plan narrower = lineage.severance().isPresent() ? plan : plan.narrowed(restriction);
    return new Authority(narrower, lineage.child(restriction), workers).grant();
  }

  /** Returns what to launch, or else ends the call. Unfit arguments cost none of the budget. */
  private Optional<Launch> admit(Call call, Request request) {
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
