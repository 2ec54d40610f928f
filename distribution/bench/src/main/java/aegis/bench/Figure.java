package aegis.bench;

/** One line of the results. Every sample is a cost, such as a time. */
record Figure(String name, String unit, Series ours, Series peer, Target target) {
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
            name, Report.number(ours.median()), Report.number(peer.median()), unit, ratioInWords());
  }

  String ratioInWords() {
    return Report.number(ratio()) + (target.isSpeed() ? "× the speed" : "×");
  }
}
