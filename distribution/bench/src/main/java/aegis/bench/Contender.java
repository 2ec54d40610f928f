package aegis.bench;

import java.io.IOException;
import java.util.Collections;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * One side of a comparison.
 *
 * @param units how many calls or items one run stands for; a sample is the time of each
 */
record Contender(String name, int units, Work work) {
  /**
   * Does the work once, and throws unless the answer is right, so that no failure counts as fast.
   */
  interface Work {
    void run() throws IOException, InterruptedException;
  }

  Contender(String name, Work work) {
    this(name, 1, work);
  }

  /**
   * Returns a contender that makes this many runs, from twice as many threads as there are cores.
   */
  Contender crowded(int count) {
    return new Contender(
        name,
        count * units,
        () -> {
          AtomicInteger left = new AtomicInteger(count);
          Work share =
              () -> {
                while (left.getAndDecrement() > 0) {
                  work.run();
                }
              };
          ParallelRunner.together(
              Collections.nCopies(2 * Runtime.getRuntime().availableProcessors(), share));
        });
  }

  /** Runs once, and returns the milliseconds for each unit. */
  double time() throws IOException, InterruptedException {
    long began = System.nanoTime();
    work.run();
    return (System.nanoTime() - began) / 1e6 / units;
  }
}
