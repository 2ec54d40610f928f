package aegis.e2e.faults;

import java.time.Instant;

/** SIGKILL hits the host alone. Its sandboxes must end before any other host starts. */
final class KilledHost implements Fault {
  private final Testbed testbed;

  KilledHost(FaultRound round) throws Exception {
    testbed = round.testbed;
    for (TestRung rung : testbed.rungs) {
      round.startVictim(round.pickTool(rung));
    }
  }

  @Override
  public void inject() throws Exception {
    testbed.host.kill();
    testbed.heartbeats.revokedAll(Instant.now());
    testbed.waiter.await("the host is dead", () -> !testbed.host.process().isAlive());
    testbed.waiter.await(
        Timing.MAX_WAIT,
        () -> "these end: " + testbed.namespaces.orphans().map(ProcessHandle::info).toList(),
        () -> testbed.namespaces.orphans().findAny().isEmpty());
    testbed.audit.forgetUnfinished();
  }

  @Override
  public void lift() throws Exception {
    testbed.startHost();
  }

  @Override
  public String toString() {
    return "the host is killed";
  }
}
