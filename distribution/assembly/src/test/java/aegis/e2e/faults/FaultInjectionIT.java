package aegis.e2e.faults;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.parallel.Isolated;

/**
 * Calls tools on several rungs through {@code aegis serve} while things around the host break.
 *
 * <p>The property {@code aegis.faults.seed} chooses the faults, their order and their targets; how
 * they interleave with the calls is up to the machine. The run ends when every kind of fault has
 * come and {@code aegis.faults.calls} calls have run their tool. Refused calls do not count.
 *
 * <p>{@link FaultChecksIT} shows that each check can fail.
 */
@Isolated("other tests would take the processor time that the bound of one second needs")
class FaultInjectionIT {
  private static final long SEED = Long.parseLong(System.getProperty("aegis.faults.seed", "1"));
  private static final long CALLS =
      Long.parseLong(System.getProperty("aegis.faults.calls", "1000"));

  /** Rounds are spread over the calls, so that checks do not take up all of a long run. */
  private static final int MAX_ROUNDS = 40;

  /** A host that runs fewer calls than this within the limit of one wait has stalled. */
  private static final int MAX_CALLS_PER_WAIT = 100;

  private Object progress = "starting";
  private int rounds;

  @Test
  @Timeout(value = 1, unit = TimeUnit.DAYS) // Each wait has a limit of its own.
  void theHostKeepsItsPromisesThroughEveryFault() throws Exception {
    Instant start = Instant.now();
    SplittableRandom random = new SplittableRandom(SEED);
    FaultSchedule schedule = new FaultSchedule(random.split());
    try (Testbed testbed = new Testbed(List.of(TestRung.values()), CALLS)) {
      try {
        run(testbed, schedule, random);
      } catch (Exception | AssertionError e) {
        throw new AssertionError(
            "With -Daegis.faults.seed=%d, in round %d, %s: %s%nThe host's last words:%n%s"
                .formatted(SEED, rounds, progress, e.getMessage(), testbed.host.stderrTail()),
            e);
      } finally {
        long seconds = Duration.between(start, Instant.now()).toSeconds();
        System.out.printf("Fault injection: seed %d, %d rounds, %d s%n", SEED, rounds, seconds);
        List.of(
                schedule.report(),
                testbed.calls.report(),
                testbed.audit.report(),
                testbed.heartbeats.report())
            .forEach(System.out::println);
      }
    }
  }

  private void run(Testbed testbed, FaultSchedule schedule, SplittableRandom random)
      throws Exception {
    testbed.startHost();
    testbed.awaitServed(testbed.mainTools(), Timing.MAX_WAIT);
    testbed.calls.setHealthy(true);
    Traffic traffic = new Traffic(testbed, CALLS, random.split());
    try {
      while (testbed.calls.ran() < CALLS || !schedule.hasDrawnEveryKind()) {
        FaultRound round = new FaultRound(testbed, schedule.next(), random.split());
        progress = round;
        rounds++;
        round.run();
        System.out.printf(
            "Round %d passed at %d calls: %s%n", rounds, testbed.calls.ran(), round.faults());
        progress = "after faults " + round.faults();
        awaitCalls(testbed, Math.min(CALLS, rounds * CALLS / MAX_ROUNDS));
      }
    } finally {
      traffic.stop();
    }
    progress = "stopping";
    testbed.waiter.await("the clients have stopped", traffic::hasStopped);
    testbed.host.stop();
    testbed.resources.awaitGone(testbed.resources.list(), Timing.MAX_WAIT);
    testbed.heartbeats.check();
    testbed.audit.checkChain();
    testbed.audit.checkRecorded(testbed.calls.ran());
    assertThat(testbed.endpoint.accepted()).as("connections that tools held").isPositive();
  }

  private static void awaitCalls(Testbed testbed, long count) throws Exception {
    while (testbed.calls.ran() < count) {
      long next = Math.min(count, testbed.calls.ran() + MAX_CALLS_PER_WAIT);
      testbed.waiter.await(next + " calls have run", () -> testbed.calls.ran() >= next);
    }
  }
}
