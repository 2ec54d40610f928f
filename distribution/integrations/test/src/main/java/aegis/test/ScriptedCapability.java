package aegis.test;

import aegis.api.Capability;
import aegis.api.Grant;
import aegis.api.Outcome;
import aegis.api.Request;
import aegis.api.Restriction;
import aegis.api.Session;
import aegis.api.mint.MintedCapability;
import aegis.api.mint.MintedGrant;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;

/** Implements {@link Capability} for a scripted tool, or for one delegate of it. */
final class ScriptedCapability implements MintedCapability.Backing {
  private static final Outcome LEASE_ENDED = Outcomes.severed("the capability's lease has ended");

  private final ScriptedTool tool;

  /** All its ancestors, and then itself. */
  private final List<ScriptedCapability> chain;

  private final CompletableFuture<Outcome> severance = new CompletableFuture<>();
  private final Restriction restriction;
  private final long createdAt = System.nanoTime();

  /** Guarded by the tool. */
  private long callsLeft;

  @SuppressWarnings("FutureReturnValueIgnored") // It returns the same future.
  ScriptedCapability(
      ScriptedTool tool, List<ScriptedCapability> ancestors, Restriction restriction) {
    this.tool = tool;
    this.restriction = restriction;
    chain = new ArrayList<>(ancestors);
    chain.add(this);
    callsLeft = restriction.calls().orElse(Long.MAX_VALUE);
    restriction
        .lease()
        .map(TimeUnit.NANOSECONDS::convert)
        .ifPresent(nanos -> severance.completeOnTimeout(LEASE_ENDED, nanos, TimeUnit.NANOSECONDS));
  }

  Grant grant() {
    return new MintedGrant(
        new MintedCapability(tool.name(), this),
        () -> severance.complete(Outcomes.severed("the capability was revoked")));
  }

  @SuppressWarnings("FutureReturnValueIgnored") // Ending a call cannot fail.
  private ScriptedCall start(Request request) {
    ScriptedCall call = new ScriptedCall(tool.name(), request);
    Optional<Outcome> denial = charge();
    if (denial.isPresent()) {
      call.end(denial.get());
      return call;
    }
    chain.forEach(each -> each.severance.thenAccept(call::end));
    tool.takeStep(call)
        .apply(request)
        .whenComplete(
            (outcome, failure) -> call.end(outcome == null ? Outcomes.failed() : outcome));
    return call;
  }

  private Optional<Outcome> charge() {
    for (ScriptedCapability each : chain) {
      Duration age = Duration.ofNanos(System.nanoTime() - each.createdAt);
      if (each.restriction.lease().filter(lease -> lease.compareTo(age) <= 0).isPresent()) {
        each.severance.complete(LEASE_ENDED);
      }
      if (each.severance.isDone()) {
        return Optional.of(each.severance.join());
      }
    }
    synchronized (tool) {
      if (chain.stream().anyMatch(each -> each.callsLeft == 0)) {
        return Optional.of(Outcomes.refused("the capability's call budget is spent"));
      }
      chain.forEach(each -> each.callsLeft--);
      return Optional.empty();
    }
  }

  @Override
  public Outcome invoke(Request request) {
    ScriptedCall call = start(request);
    try {
      return call.ending().get();
    } catch (InterruptedException e) {
      call.end(Outcomes.severed("the caller was interrupted"));
      Thread.currentThread().interrupt();
      return call.ending().join();
    } catch (ExecutionException e) {
      throw new IllegalStateException("the call has no outcome", e);
    }
  }

  @Override
  @SuppressWarnings("FutureReturnValueIgnored") // Ending a call cannot fail.
  public CompletableFuture<Outcome> invokeAsync(Request request) {
    ScriptedCall call = start(request);
    CompletableFuture<Outcome> result = call.ending().copy();
    result.whenComplete((outcome, failure) -> call.end(Outcomes.severed("the call was cancelled")));
    return result;
  }

  @Override
  public Session open(Request request) {
    return start(request).session();
  }

  @Override
  public Grant delegate(Restriction narrower) {
    tool.recordDelegation(narrower);
    return new ScriptedCapability(tool, chain, narrower).grant();
  }
}
