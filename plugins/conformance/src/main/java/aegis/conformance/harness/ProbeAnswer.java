package aegis.conformance.harness;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** The probe's report on one attempt. */
record ProbeAnswer(ProbeStep step, boolean worked, String detail) {
  static List<ProbeAnswer> parse(ProbeStep[] steps, String output) {
    List<String> lines = output.lines().toList();
    ViolationException.require(
        lines.size() == steps.length
            && lines.stream().allMatch(line -> line.matches("(ok|denied) .*")),
        "the probe's "
            + steps.length
            + " answers came back as "
            + ViolationException.quote(output));
    List<ProbeAnswer> answers = new ArrayList<>();
    for (int i = 0; i < steps.length; i++) {
      String[] parts = lines.get(i).split(" ", 2);
      answers.add(new ProbeAnswer(steps[i], parts[0].equals("ok"), parts[1]));
    }
    return answers;
  }

  /** Describes the attempts that worked, or those that did not. Returns empty if there are none. */
  static Optional<String> describe(List<ProbeAnswer> answers, boolean worked) {
    return answers.stream()
        .filter(answer -> answer.worked == worked)
        .map(answer -> answer.step + (worked ? "" : " (" + answer.detail + ")"))
        .reduce((first, next) -> first + "; " + next);
  }
}
