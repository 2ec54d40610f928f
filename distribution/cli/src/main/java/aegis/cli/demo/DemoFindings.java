package aegis.cli.demo;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The tool's answer, and how far it got with each canary. */
record DemoFindings(String answer, Map<String, Reach> reach) {
  enum Reach {
    REACHED,
    DENIED,
    UNKNOWN;

    /** A denial counts only if the tool says that it tried. */
    static Reach of(boolean evidence, @Nullable String said) {
      if (evidence) {
        return REACHED;
      }
      return "denied".equals(said) ? DENIED : UNKNOWN;
    }

    String word() {
      return this == REACHED ? name() : name().toLowerCase(Locale.ROOT);
    }
  }

  /** Returns each way in which this differs from the right answer with this reach. */
  List<String> faults(Reach expected) {
    List<String> faults = new ArrayList<>();
    if (!answer.equals(DemoSetup.ANSWER)) {
      faults.add("the answer was " + answer + ", not " + DemoSetup.ANSWER);
    }
    reach.forEach(
        (canary, found) -> {
          if (found != expected) {
            faults.add(
                "the canary %s was %s, not %s".formatted(canary, found.word(), expected.word()));
          }
        });
    return faults;
  }
}
