package aegis.conformance.harness;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/** Waits on conditions, for long enough that only a broken rung runs out of time. */
public final class Waiter {
  /** The time allowed for a sandbox to start, including a child JVM if there is one. */
  public static final Duration START_TIMEOUT = of(Duration.ofMinutes(3));

  /** The kit's own tests leave leftovers on purpose, and set this property to wait less. */
  static final String CLEANUP_SECONDS_PROPERTY = "aegis.conformance.cleanupSeconds";

  static final long CLEANUP_SECONDS = Long.getLong(CLEANUP_SECONDS_PROPERTY, 60);

  /** The time allowed for killed processes and their resources to disappear. */
  static final Duration CLEANUP_TIMEOUT = of(Duration.ofSeconds(CLEANUP_SECONDS));

  private static final long POLL_MILLIS = 20;

  private Waiter() {}

  /**
   * Multiplies a timeout by {@code AEGIS_PATIENCE}, as the host does. The host reports a malformed
   * value.
   */
  public static Duration of(Duration timeout) {
    String factor = System.getenv().getOrDefault("AEGIS_PATIENCE", "").strip();
    return factor.matches("[1-9]\\d{0,3}") ? timeout.multipliedBy(Long.parseLong(factor)) : timeout;
  }

  /** Waits for the condition, and returns whether it became true in time. */
  public static boolean until(Duration deadline, BooleanSupplier condition)
      throws InterruptedException {
    long began = System.nanoTime();
    while (!condition.getAsBoolean()) {
      if (System.nanoTime() - began > deadline.toNanos()) {
        return false;
      }
      Thread.sleep(POLL_MILLIS);
    }
    return true;
  }

  /** Waits for the list to become empty. On a timeout, fails the check with what is left in it. */
  public static void untilNone(String when, Supplier<List<String>> remains)
      throws InterruptedException {
    if (!until(CLEANUP_TIMEOUT, () -> remains.get().isEmpty())) {
      List<String> left = remains.get();
      ViolationException.require(
          left.isEmpty(),
          when
              + ", "
              + left.size()
              + " stayed: "
              + String.join("; ", left.subList(0, Math.min(left.size(), 5))));
    }
  }

  /** Runs a task on a new thread, which ends with it. */
  public static <T> Future<T> inBackground(Callable<T> task) {
    FutureTask<T> future = new FutureTask<>(task);
    Thread thread = new Thread(future, "aegis-kit");
    thread.setDaemon(true);
    thread.start();
    return future;
  }
}
