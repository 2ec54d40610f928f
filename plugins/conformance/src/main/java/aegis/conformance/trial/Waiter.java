package aegis.conformance.trial;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/** Waits on conditions, for long enough that only a broken rung runs out of time. */
public final class Waiter {
  /** For a sandbox to start, or a JVM and then a sandbox. */
  public static final Duration TO_START = of(Duration.ofMinutes(3));

  /** The kit's own tests, in which things stay on purpose, set this property to wait less. */
  static final String SECONDS_TO_GO = "aegis.conformance.secondsToGo";

  static final long USUAL_SECONDS_TO_GO = Long.getLong(SECONDS_TO_GO, 60);

  /** For what has been killed to go. */
  static final Duration TO_GO = of(Duration.ofSeconds(USUAL_SECONDS_TO_GO));

  private static final long POLL_MILLIS = 20;

  private Waiter() {}

  /** Stretches a deadline as the host does its own. The host reports a malformed value. */
  public static Duration of(Duration usual) {
    String factor = System.getenv().getOrDefault("AEGIS_PATIENCE", "").strip();
    return factor.matches("[1-9]\\d{0,3}") ? usual.multipliedBy(Long.parseLong(factor)) : usual;
  }

  /** Tells whether the condition came to hold in time. */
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

  /** Fails the check with what is still listed when the time for it to go is up. */
  public static void untilNone(String when, Supplier<List<String>> remains)
      throws InterruptedException {
    if (!until(TO_GO, () -> remains.get().isEmpty())) {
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
