package aegis.bench;

import java.util.Arrays;
import java.util.Optional;
import java.util.Random;

/** A 95% confidence interval for a ratio of medians. */
record Interval(double low, double high) {
  private static final int RESAMPLINGS = 2000;
  private static final int TAIL = RESAMPLINGS / 40;

  /**
   * Estimates it by the percentile bootstrap. The seed is fixed, so the same samples always give
   * the same interval. A single sample shows no spread, and gives none.
   */
  static Optional<Interval> ofRatio(Samples numerator, Samples denominator) {
    double[] above = sorted(numerator);
    double[] below = sorted(denominator);
    if (above.length < 2 || below.length < 2) {
      return Optional.empty();
    }
    Random random = new Random(1);
    double[] ratios = new double[RESAMPLINGS];
    for (int i = 0; i < RESAMPLINGS; i++) {
      ratios[i] = resampledMedian(above, random) / resampledMedian(below, random);
    }
    Arrays.sort(ratios);
    return Optional.of(new Interval(ratios[TAIL], ratios[RESAMPLINGS - 1 - TAIL]));
  }

  private static double[] sorted(Samples samples) {
    return samples.samples().stream().mapToDouble(Double::doubleValue).sorted().toArray();
  }

  /** Draws as many values as there are, with replacement. */
  private static double resampledMedian(double[] sorted, Random random) {
    int[] drawn = random.ints(sorted.length, 0, sorted.length).sorted().toArray();
    return sorted[drawn[(drawn.length - 1) / 2]];
  }

  String format() {
    return BenchmarkReport.number(low) + " to " + BenchmarkReport.number(high);
  }
}
