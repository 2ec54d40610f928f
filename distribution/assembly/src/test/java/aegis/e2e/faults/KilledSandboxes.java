package aegis.e2e.faults;

import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;

/**
 * SIGKILL hits a third of the processes below the host, in whatever state they are, and then the
 * outermost process of every sandbox. No tool may outlive that one.
 */
final class KilledSandboxes implements Fault {
  private final Testbed testbed;
  private final SplittableRandom random;
  private final List<TestCall> victims = new ArrayList<>();

  KilledSandboxes(FaultRound round) throws Exception {
    testbed = round.testbed;
    random = round.random.split();
    for (TestRung rung : testbed.rungs) {
      victims.add(round.startVictim(round.pickTool(rung)));
    }
  }

  @Override
  public void inject() throws Exception {
    ProcessHandle host = testbed.host.process();
    host.descendants()
        .filter(any -> random.nextInt(3) == 0)
        .forEach(ProcessHandle::destroyForcibly);
    host.children().forEach(ProcessHandle::destroyForcibly);
    Instant moment = Instant.now();
    victims.forEach(victim -> testbed.heartbeats.revoked(victim, moment));
    testbed.waiter.awaitPastOverrun(moment);
  }

  @Override
  public void lift() {}

  @Override
  public String toString() {
    return "sandboxes are killed";
  }
}
