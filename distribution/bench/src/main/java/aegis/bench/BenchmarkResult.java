package aegis.bench;

/** One line of the results. Every sample is a cost, such as a time. */
record BenchmarkResult(String name, String unit, Samples ours, Samples peer, RatioTarget target) {
  double ratio() {
    return target.isSpeed() ? peer.median() / ours.median() : ours.median() / peer.median();
  }

  boolean isMissed() {
    return target.isMissedBy(ratio());
  }

  @Override
  public String toString() {
    return "%s: %s beside %s %s, %s"
        .formatted(
            name,
            BenchmarkReport.number(ours.median()),
            BenchmarkReport.number(peer.median()),
            unit,
            formattedRatio());
  }

  String formattedRatio() {
    return BenchmarkReport.number(ratio()) + (target.isSpeed() ? "× the speed" : "×");
  }
}
