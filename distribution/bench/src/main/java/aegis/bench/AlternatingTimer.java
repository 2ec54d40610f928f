package aegis.bench;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** Times two contenders alternately, so that other load on the machine affects both equally. */
final class AlternatingTimer {
  private static final int MIN_ROUNDS = 5;

  private AlternatingTimer() {}

  /**
   * Warms both up for half of {@code time}, and then measures for the whole of it.
   *
   * @param pause the pause before each run, which lets background work from the previous run finish
   * @return the samples of Aegis, and then those of the peer
   */
  static List<Samples> run(Contender ours, Contender peer, Duration time, Duration pause)
      throws IOException, InterruptedException {
    rounds(List.of(ours, peer), time.dividedBy(2), 2, Duration.ZERO);
    return rounds(List.of(ours, peer), time, MIN_ROUNDS, pause);
  }

  private static List<Samples> rounds(
      List<Contender> both, Duration time, int minRounds, Duration pause)
      throws IOException, InterruptedException {
    List<List<Double>> samples = List.of(new ArrayList<>(), new ArrayList<>());
    long end = System.nanoTime() + time.toNanos();
    for (int round = 0; round < minRounds || end - System.nanoTime() > 0; round++) {
      for (int turn = 0; turn < 2; turn++) {
        int side = (round + turn) % 2;
        Thread.sleep(pause.toMillis());
        samples.get(side).add(both.get(side).time());
      }
    }
    return List.of(
        new Samples(both.get(0).name(), samples.get(0)),
        new Samples(both.get(1).name(), samples.get(1)));
  }
}
