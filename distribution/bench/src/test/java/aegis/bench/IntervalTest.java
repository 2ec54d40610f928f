package aegis.bench;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class IntervalTest {
  /** Returns times that are skewed as real ones are, and whose true median is the given one. */
  private static Samples times(Random random, int count, double median) {
    return new Samples(
        "",
        Stream.generate(() -> median * Math.exp(0.2 * random.nextGaussian()))
            .limit(count)
            .toList());
  }

  private static Interval ofThreeToTwo(Random random, int count) {
    return Interval.ofRatio(times(random, count, 3), times(random, count, 2)).orElseThrow();
  }

  @Test
  void itHoldsTheTrueRatioAboutNineteenTimesInTwenty() {
    Random random = new Random(1);

    long hits =
        Stream.generate(() -> ofThreeToTwo(random, 30))
            .limit(150)
            .filter(range -> range.low() <= 1.5 && 1.5 <= range.high())
            .count();

    assertThat(hits).isBetween(138L, 148L);
  }

  @Test
  void moreSamplesNarrowIt() {
    Interval few = ofThreeToTwo(new Random(2), 30);
    Interval many = ofThreeToTwo(new Random(2), 480);

    assertThat(many.high() - many.low()).isLessThan((few.high() - few.low()) / 2);
  }

  @Test
  void theSameSamplesGiveTheSameInterval() {
    assertThat(ofThreeToTwo(new Random(3), 30)).isEqualTo(ofThreeToTwo(new Random(3), 30));
  }

  @Test
  void aSingleSampleGivesNone() {
    Random random = new Random(4);

    assertThat(Interval.ofRatio(times(random, 1, 3), times(random, 30, 2))).isEmpty();
  }

  @Test
  void thatOfASpeedIsThePeersTimeOverOurs() {
    Samples ours = new Samples("", List.of(1.0, 2.0, 4.0));
    Samples peer = new Samples("", List.of(8.0, 8.0, 8.0));

    assertThat(new BenchmarkResult("", "ms", ours, peer, RatioTarget.speed(1)).interval())
        .contains(new Interval(2, 8));
  }
}
