package aegis.bench;

/** One line of the results. Every sample is a cost, such as a time. */
record Figure(String name, String unit, Series ours, Series peer, Target target) {
  double ratio() {
    return target.isSpeed() ? peer.median() / ours.median() : ours.median() / peer.median();
  }

  boolean isMissed() {
    return target.isMissedBy(ratio());
  }

  String ratioInWords() {
    return Report.number(ratio()) + (target.isSpeed() ? "× the speed" : "×");
  }
}
