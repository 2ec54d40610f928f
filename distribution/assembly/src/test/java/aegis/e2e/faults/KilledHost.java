package aegis.e2e.faults;

import java.time.Instant;

/** SIGKILL hits the host alone. Its sandboxes must end before any other host starts. */
final class KilledHost implements Fault {
  private final Testbed bed;

  KilledHost(Round round) throws Exception {
    bed = round.bed;
    for (Rung rung : bed.rungs) {
      round.startVictim(round.pickTool(rung));
    }
  }

  @Override
  public void inject() throws Exception {
    bed.host.kill();
    bed.heartbeats.revokedAll(Instant.now());
    bed.waiter.await("the host is dead", () -> !bed.host.process().isAlive());
    bed.waiter.await(
        Timing.MAX_WAIT,
        () -> "these end: " + bed.namespaces.orphans().map(ProcessHandle::info).toList(),
        () -> bed.namespaces.orphans().findAny().isEmpty());
    bed.audit.forgetUnfinished();
  }

  @Override
  public void lift() throws Exception {
    bed.startHost();
  }

  @Override
  public String toString() {
    return "the host is killed";
  }
}
