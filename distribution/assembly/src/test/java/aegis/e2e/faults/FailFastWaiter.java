package aegis.e2e.faults;

import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Waits for conditions. Each wait has a limit, and fails as soon as any client has failed. */
final class FailFastWaiter {
  /** The time for several heartbeats. */
  private static final Duration MARGIN = Duration.ofMillis(300);

  private static final Duration POLL = Duration.ofMillis(50);

  interface Condition {
    boolean holds() throws Exception;
  }

  private final AtomicReference<Throwable> firstFailure = new AtomicReference<>();

  /** Notes how work on another thread ended. Null means that it succeeded. */
  void record(@Nullable Throwable failure) {
    firstFailure.compareAndSet(null, failure);
  }

  /** Fails if a check on another thread has failed. */
  void check() {
    Throwable failure = firstFailure.get();
    if (failure != null) {
      throw new AssertionError(failure.getMessage(), failure);
    }
  }

  void await(String what, Condition condition) throws Exception {
    await(Timing.MAX_WAIT, () -> what, condition);
  }

  void await(Duration limit, Supplier<String> what, Condition condition) throws Exception {
    long start = System.nanoTime();
    while (!condition.holds()) {
      check();
      if (System.nanoTime() - start > limit.toNanos()) {
        throw new AssertionError("waited " + limit.toSeconds() + " s in vain until " + what.get());
      }
      Thread.sleep(POLL.toMillis());
    }
    check();
  }

  /** Waits until a tool that should have ended at this moment would have shown its overrun. */
  void awaitPastOverrun(Instant end) throws Exception {
    Instant until = end.plus(Timing.MAX_OVERRUN).plus(MARGIN);
    await("it is " + until, () -> Instant.now().isAfter(until));
  }
}
