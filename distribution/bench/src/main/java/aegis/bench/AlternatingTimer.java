package aegis.bench;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** Times two contenders by turns, so that whatever else the machine does falls on both. */
final class AlternatingTimer {
  private static final int FEWEST_ROUNDS = 5;

  private AlternatingTimer() {}

  /**
   * Warms both up for half the time, and then measures for all of it.
   *
   * @param rest the pause before each run, in which work that the last one left behind can end
   * @return the samples of ours, and of the peer's
   */
  static List<Samples> run(Contender ours, Contender peer, Duration time, Duration rest)
      throws IOException, InterruptedException {
    rounds(List.of(ours, peer), time.dividedBy(2), 2, Duration.ZERO);
    return rounds(List.of(ours, peer), time, FEWEST_ROUNDS, rest);
  }

  private static List<Samples> rounds(
      List<Contender> both, Duration time, int fewest, Duration rest)
      throws IOException, InterruptedException {
    List<List<Double>> samples = List.of(new ArrayList<>(), new ArrayList<>());
    long end = System.nanoTime() + time.toNanos();
    for (int round = 0; round < fewest || end - System.nanoTime() > 0; round++) {
      for (int turn = 0; turn < 2; turn++) {
        int side = (round + turn) % 2;
        Thread.sleep(rest.toMillis());
        samples.get(side).add(both.get(side).time());
      }
    }
    return List.of(
        new Samples(both.get(0).name(), samples.get(0)),
        new Samples(both.get(1).name(), samples.get(1)));
  }
}
