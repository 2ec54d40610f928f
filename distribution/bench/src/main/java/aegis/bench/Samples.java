package aegis.bench;

import java.util.List;

/** The samples of one contender. */
record Samples(String name, List<Double> samples) {
  double median() {
    return percentile(50);
  }

  /** Returns a percentile, by the nearest-rank method. */
  double percentile(int percent) {
    int rank = (samples.size() * percent + 99) / 100;
    return samples.stream().sorted().toList().get(rank - 1);
  }
}
