package aegis.e2e.faults;

import java.time.Duration;
import java.time.Instant;
import java.util.function.Supplier;

/** The time bounds of the test. Only {@code AEGIS_PATIENCE} stretches them. */
final class Timing {
  static final int PATIENCE = patience();

  /** How long a tool may outlive its deadline or its revocation. */
  static final Duration MAX_OVERRUN = Duration.ofSeconds(PATIENCE);

  /** How long to wait for something that must happen, but has no stated bound. */
  static final Duration MAX_WAIT = Duration.ofMinutes(PATIENCE);

  /** The time for several heartbeats. */
  private static final Duration MARGIN = Duration.ofMillis(300);

  private static final Duration POLL = Duration.ofMillis(50);

  interface Condition {
    boolean holds() throws Exception;
  }

  private Timing() {}

  private static int patience() {
    String factor = System.getenv().getOrDefault("AEGIS_PATIENCE", "").strip();
    return factor.isEmpty() ? 1 : Integer.parseInt(factor);
  }

  static void await(String what, Condition condition) throws Exception {
    await(MAX_WAIT, () -> what, condition);
  }

  static void await(Duration limit, Supplier<String> what, Condition condition) throws Exception {
    long start = System.nanoTime();
    while (!condition.holds()) {
      if (System.nanoTime() - start > limit.toNanos()) {
        throw new AssertionError("waited " + limit.toSeconds() + " s in vain until " + what.get());
      }
      Thread.sleep(POLL.toMillis());
    }
  }

  /** Sleeps until a tool that should have ended at this moment would have shown its overrun. */
  static void sleepPastOverrun(Instant end) throws InterruptedException {
    Instant until = end.plus(MAX_OVERRUN).plus(MARGIN);
    Thread.sleep(Math.max(0, Duration.between(Instant.now(), until).toMillis()));
  }
}
