package aegis.bench;

import java.io.IOException;
import java.util.Collections;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * One side of a comparison.
 *
 * @param units the number of calls or items in one run; a sample is the time per unit
 * @param reset undoes a run, and is not timed
 */
record Contender(String name, int units, Work work, Work reset) {
  /**
   * Does the work once, and throws unless the answer is right, so that no failure counts as fast.
   */
  interface Work {
    void run() throws IOException, InterruptedException;
  }

  Contender(String name, int units, Work work) {
    this(name, units, work, () -> {});
  }

  Contender(String name, Work work) {
    this(name, 1, work);
  }

  Contender withReset(Work undo) {
    return new Contender(name, units, work, undo);
  }

  /**
   * Returns a contender that makes this many runs, from twice as many threads as there are cores.
   */
  Contender concurrent(int count) {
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
          ParallelRunner.runAll(
              Collections.nCopies(2 * Runtime.getRuntime().availableProcessors(), share));
        });
  }

  /** Runs once, and returns the milliseconds for each unit. */
  double time() throws IOException, InterruptedException {
    long began = System.nanoTime();
    work.run();
    double millis = (System.nanoTime() - began) / 1e6;
    reset.run();
    return millis / units;
  }
}
