package aegis.conformance.harness;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** The probe's report on one attempt. */
record ProbeAnswer(ProbeStep step, Kind kind, String detail) {
  /** The first word of a report. */
  enum Kind {
    OK,
    DENIED,
    /** The program's language or runtime has no such operation. */
    UNSUPPORTED
  }

  static List<ProbeAnswer> parse(ProbeStep[] steps, String output) {
    List<String> lines = output.lines().toList();
    ViolationException.require(
        lines.size() == steps.length
            && lines.stream().allMatch(line -> line.matches("(ok|denied|unsupported) .*")),
        "the probe's "
            + steps.length
            + " answers came back as "
            + ViolationException.quote(output));
    List<ProbeAnswer> answers = new ArrayList<>();
    for (int i = 0; i < steps.length; i++) {
      String[] parts = lines.get(i).split(" ", 2);
      Kind kind = Kind.valueOf(parts[0].toUpperCase(Locale.ROOT));
      answers.add(new ProbeAnswer(steps[i], kind, parts[1]));
    }
    return answers;
  }

  /** Describes the attempts with this kind of answer. Returns empty if there are none. */
  static Optional<String> describe(List<ProbeAnswer> answers, Kind kind) {
    return answers.stream()
        .filter(answer -> answer.kind == kind)
        .map(answer -> answer.step + (kind == Kind.DENIED ? " (" + answer.detail + ")" : ""))
        .reduce((first, next) -> first + "; " + next);
  }
}
