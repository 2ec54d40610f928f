package aegis.bench;

import java.util.Optional;

/** One line of the results. Every sample is a cost, such as a time. */
record BenchmarkResult(String name, String unit, Samples ours, Samples peer, RatioTarget target) {
  double ratio() {
    return target.isSpeed() ? peer.median() / ours.median() : ours.median() / peer.median();
  }

  /** Returns the interval for {@link #ratio}. */
  Optional<Interval> interval() {
    return target.isSpeed() ? Interval.ofRatio(peer, ours) : Interval.ofRatio(ours, peer);
  }

  boolean isMissed() {
    return target.isMissedBy(ratio());
  }

  @Override
  public String toString() {
    return "%s: %s beside %s %s, %s%s"
        .formatted(
            name,
            BenchmarkReport.number(ours.median()),
            BenchmarkReport.number(peer.median()),
            unit,
            formattedRatio(),
            interval().map(range -> " (" + range.format() + ")").orElse(""));
  }

  String formattedRatio() {
    return BenchmarkReport.number(ratio()) + (target.isSpeed() ? "× the speed" : "×");
  }
}
