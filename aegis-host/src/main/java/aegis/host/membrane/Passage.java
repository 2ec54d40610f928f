package aegis.host.membrane;

import aegis.api.Request;
import aegis.host.audit.AuditEntry;
import aegis.host.call.Call;
import aegis.host.call.Verdict;
import aegis.host.call.Witness;
import aegis.host.network.NetworkAudit;
import aegis.host.network.SandboxNetwork;
import aegis.host.network.SecretInjector;
import aegis.host.pool.Turnstile;
import aegis.host.resolve.NetworkGrant;
import aegis.host.resolve.ResolvedTool;
import aegis.spi.Launch;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/** One call's way through the membrane: its admission, its records and its network. */
final class Passage implements Witness {
  private static final Verdict CROWDED =
      Verdict.refused("too many calls are running or waiting. Try again when some have ended");

  private final Authority authority;
  private final Membrane membrane;
  private final boolean session;
  private final NetworkAudit trail;
  private volatile long record;
  private @Nullable SandboxNetwork gate;
  private boolean over;

  /** Completes when the start has been recorded, or has failed to be. */
  private CompletableFuture<Void> startRecorded = CompletableFuture.completedFuture(null);

  Passage(Authority authority, boolean session) {
    this.authority = authority;
    this.session = session;
    membrane = authority.scope().membrane();
    trail =
        new NetworkAudit(
            membrane.journal(),
            event -> authority.entry(event).put("start", record),
            authority::tellOperator);
  }

  /**
   * Returns what the call must now begin with, or else ends the call. A refusal costs none of the
   * budget.
   */
  Optional<Launch> admit(Call call, Request request, Optional<Verdict> obstacle) {
    Lineage lineage = authority.lineage();
    if (obstacle.isPresent()) {
      return turnAway(call, lineage.severance().orElse(obstacle.get()));
    }
    Launch launch;
    try {
      launch = authority.plan().launch(request);
    } catch (IllegalArgumentException e) {
      Verdict unfit = Verdict.unfit(String.valueOf(e.getMessage()));
      return turnAway(call, lineage.severance().orElse(unfit));
    }
    Optional<Verdict> denial = lineage.admit(call);
    if (denial.isPresent()) {
      return turnAway(call, denial.get());
    }
    Verdict refusal = CROWDED;
    try {
      if (getPlace(call)) {
        return Optional.of(open(launch, call));
      }
    } catch (IOException e) {
      refusal = Verdict.unaudited(e);
    } catch (RuntimeException | LinkageError e) {
      refusal = Verdict.failed("the tool's secrets could not be set up: " + e);
    }
    lineage.refund();
    return turnAway(call, refusal);
  }

  private static Optional<Launch> turnAway(Call call, Verdict reason) {
    call.forgo(reason);
    return Optional.empty();
  }

  @SuppressWarnings("FutureReturnValueIgnored") // Neither step can fail.
  private boolean getPlace(Call call) {
    Turnstile turnstile = membrane.turnstile(session);
    Scope party = authority.scope();
    CompletableFuture<Boolean> ticket = turnstile.enter(party);
    if (!ticket.isDone()) {
      call.outcome().thenRun(() -> turnstile.withdraw(party, ticket));
      Future<?> timer =
          membrane
              .workers()
              .after(
                  membrane.workers().patience().toPrepare(),
                  () -> turnstile.withdraw(party, ticket));
      call.await(ticket);
      timer.cancel(false);
    }
    if (ticket.join()) {
      call.released().thenRun(turnstile::leave);
    }
    return ticket.join();
  }

  /** Records the start, and gives the launch its network. */
  private Launch open(Launch launch, Call call) throws IOException {
    ResolvedTool plan = authority.plan();
    NetworkGrant reach = plan.reach();
    SecretInjector custody =
        reach
            .vault()
            .map(v -> new SecretInjector(v.credentials(), v.interceptor(), call.limits().time()))
            .orElse(null);
    Launch equipped =
        custody == null ? launch : custody.equip(launch, reach.secrets(), plan.spec().home());
    CompletableFuture<Void> recorded = new CompletableFuture<>();
    synchronized (this) {
      if (over) {
        return launch;
      }
      startRecorded = recorded;
    }
    try {
      AuditEntry start = authority.entry("start").put("kind", session ? "session" : "call");
      start.put("held", authority.scope().label());
      record = membrane.journal().append(start, () -> !call.isEnding());
    } finally {
      recorded.complete(null);
    }
    synchronized (this) {
      if (over) {
        return launch;
      }
      gate = new SandboxNetwork(reach.policy(), membrane.outside(), trail, custody);
      return equipped.withNetwork(gate);
    }
  }

  @Override
  public synchronized void ending() {
    over = true;
    if (gate != null) {
      gate.close();
    }
  }

  @Override
  @SuppressWarnings("FutureReturnValueIgnored") // Recording cannot fail.
  public List<String> ended(Verdict verdict, Duration elapsed, Tally tally) {
    ending();
    startRecorded.thenRun(() -> recordEnd(verdict, elapsed, tally));
    return trail.notes();
  }

  private void recordEnd(Verdict verdict, Duration elapsed, Tally tally) {
    if (record == 0) {
      authority.refusal(verdict, "");
      return;
    }
    if (verdict.kind() == Verdict.Kind.FAILED
        || verdict.kind() == Verdict.Kind.LIMIT_EXCEEDED
        || verdict.equals(Verdict.KILLED)) {
      authority.tellOperator(verdict.notice());
    }
    AuditEntry entry = authority.entry("call").put("start", record);
    entry.put("label", authority.plan().label()).put("outcome", verdict.kind().word());
    verdict.exit().code().ifPresent(code -> entry.put("exitCode", code));
    verdict.exit().signal().ifPresent(signal -> entry.put("signal", signal));
    verdict.exit().limit().ifPresent(limit -> entry.put("limit", limit.name()));
    if (verdict.kind() == Verdict.Kind.SEVERED) {
      entry.put("reason", verdict.reason());
    }
    entry.put("stdin", tally.stdin()).put("stdout", tally.stdout()).put("stderr", tally.stderr());
    if (trail.unrecorded() > 0) {
      entry.put("moreNetworkFaults", trail.unrecorded());
    }
    membrane.journal().note(entry.millis(elapsed.toNanos()));
  }
}
