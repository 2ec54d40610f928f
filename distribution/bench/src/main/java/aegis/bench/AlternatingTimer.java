package aegis.bench;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** Times contenders in turn, so that other load on the machine affects all of them equally. */
final class AlternatingTimer {
  private static final int WARM_UP_ROUNDS = 2;

  private AlternatingTimer() {}

  /**
   * Warms all up for half of the effort's time, and then measures until both its time and its
   * number of samples are reached.
   *
   * @param pause the pause before each run, which lets background work from the previous run finish
   * @return the samples of each contender, in their order
   */
  static List<Samples> run(List<Contender> all, Effort effort, Duration pause)
      throws IOException, InterruptedException {
    rounds(all, new Effort(effort.time().dividedBy(2), WARM_UP_ROUNDS), Duration.ZERO);
    return rounds(all, effort, pause);
  }

  private static List<Samples> rounds(List<Contender> all, Effort effort, Duration pause)
      throws IOException, InterruptedException {
    List<Samples> results =
        all.stream().map(each -> new Samples(each.name(), new ArrayList<>())).toList();
    long end = System.nanoTime() + effort.time().toNanos();
    for (int round = 0; round < effort.samples() || end - System.nanoTime() > 0; round++) {
      for (int turn = 0; turn < all.size(); turn++) {
        int side = (round + turn) % all.size();
        Thread.sleep(pause.toMillis());
        results.get(side).samples().add(all.get(side).time());
      }
    }
    return results;
  }
}
