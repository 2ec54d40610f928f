package aegis.e2e.faults;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.faults.CallDriver.Pending;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;

/** Injects faults on top of one another, lifts them, and makes every check. */
final class FaultRound {
  final Testbed testbed;
  final SplittableRandom random;

  private final Set<FaultKind> kinds;
  private final Set<FaultKind> injected = EnumSet.noneOf(FaultKind.class);
  private final List<Fault> faults = new ArrayList<>();
  private final List<Pending> started = new ArrayList<>();
  private Instant deadline = Instant.EPOCH;
  private String step = "preparing";

  FaultRound(Testbed testbed, Set<FaultKind> kinds, SplittableRandom random) {
    this.testbed = testbed;
    this.kinds = EnumSet.copyOf(kinds);
    this.random = random;
  }

  void run() throws Exception {
    for (FaultKind kind : kinds) {
      faults.add(kind.prepare(this));
    }
    // These two reach their deadlines while the first fault is in force.
    started.add(testbed.startBeating(new TestTool(TestTool.Kind.DEADLINE, pick(testbed.rungs))));
    started.add(testbed.startBeating(new TestTool(TestTool.Kind.DEADLINE, TestRung.PROCESS)));
    deadline = Instant.now().plus(TestTool.SHORT_LIMIT);
    testbed.calls.setHealthy(false);
    for (FaultKind kind : kinds) {
      step = "injecting " + kind;
      Fault fault = faults.get(injected.size());
      injected.add(kind);
      fault.inject();
      checkCalls();
      checkOtherToolIsServed();
    }
    step = "lifting the faults";
    for (Fault fault : faults) {
      fault.lift();
    }
    checkRecovery();
    testbed.calls.setHealthy(true);
  }

  private void checkCalls() throws IOException {
    testbed.heartbeats.check();
    testbed.waiter.check();
  }

  private void checkOtherToolIsServed() throws Exception {
    if (isLogWritable() && !injected.contains(FaultKind.KILL_HOST)) {
      testbed.awaitServed(
          testbed.mainTools().stream().filter(testbed::isInstalled).limit(1).toList(),
          Timing.MAX_WAIT);
    }
  }

  private void checkRecovery() throws Exception {
    // This comes first, so that the calls below use up the warm sandboxes that it lists.
    Set<String> held = testbed.resources.list();
    step = "checking that the host serves again";
    testbed.awaitServed(testbed.mainTools(), Timing.MAX_WAIT);
    awaitEnd(started);
    step = "checking the audit log";
    testbed.audit.checkChain();
    testbed.audit.checkRecorded(testbed.calls.ran());
    step = "checking that nothing is left";
    testbed.resources.awaitGone(held, Timing.MAX_WAIT);
    checkCalls();
  }

  <T> T pick(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  TestTool pickTool(TestRung rung) {
    return pick(testbed.mainTools().stream().filter(tool -> tool.rung() == rung).toList());
  }

  boolean isLogWritable() {
    return !injected.contains(FaultKind.LOCK_LOG) && !injected.contains(FaultKind.FILL_DISK);
  }

  /** Starts a call that only a fault can end, and waits until its tool runs. */
  TestCall startVictim(TestTool tool) throws Exception {
    Pending victim = testbed.startBeating(tool);
    assertThat(victim.ending()).as("%s is running", victim.call()).isNotDone();
    started.add(victim);
    return victim.call();
  }

  /** Starts a call that must have ended by the end of the round. */
  Pending start(TestTool tool, TestCall.Mode mode) {
    Pending pending = testbed.calls.start(tool, mode);
    started.add(pending);
    return pending;
  }

  /** Waits until the calls that were started for their deadlines would have shown an overrun. */
  void outlastDeadlines() throws Exception {
    testbed.waiter.awaitPastOverrun(deadline);
  }

  /**
   * Requires running calls to stop after a revocation that has just happened. The time counts from
   * now, not from when the host notices. The same is required of two new calls to the tool: one
   * that races with the host's reload, and one that starts after the allowed overrun.
   */
  void expectRevoked(List<TestCall> running, TestTool tool) throws Exception {
    Instant moment = Instant.now();
    running.forEach(call -> testbed.heartbeats.revoked(call, moment));
    List<Pending> late = new ArrayList<>(tryRevoked(tool, moment));
    testbed.waiter.awaitPastOverrun(moment);
    late.addAll(tryRevoked(tool, moment));
    awaitEnd(late);
  }

  /**
   * A call that waited for the log could legitimately run once the tool is back, so none is made.
   */
  private List<Pending> tryRevoked(TestTool tool, Instant moment) {
    if (!isLogWritable()) {
      return List.of();
    }
    Pending pending = start(tool, TestCall.Mode.BEAT);
    testbed.heartbeats.revoked(pending.call(), moment);
    return List.of(pending);
  }

  /** Fails unless the calls return. */
  void awaitEnd(List<Pending> calls) throws Exception {
    for (Pending pending : calls) {
      testbed.waiter.await(
          pending.call() + " returns",
          () -> {
            testbed.heartbeats.check(pending.call());
            return pending.ending().isDone();
          });
    }
  }

  List<Fault> faults() {
    return List.copyOf(faults);
  }

  @Override
  public String toString() {
    return "faults " + kinds + ", namely " + faults + ", while " + step;
  }
}
