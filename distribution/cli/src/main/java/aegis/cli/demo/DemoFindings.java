package aegis.cli.demo;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The tool's answer, and whether it could access each canary. */
record DemoFindings(String answer, Map<String, Access> access) {
  enum Access {
    REACHED,
    DENIED,
    UNKNOWN;

    /** A denial counts only if the tool says that it tried. */
    static Access of(boolean evidence, @Nullable String reported) {
      if (evidence) {
        return REACHED;
      }
      return "denied".equals(reported) ? DENIED : UNKNOWN;
    }

    String displayName() {
      return this == REACHED ? name() : name().toLowerCase(Locale.ROOT);
    }
  }

  /** Returns a message for a wrong answer, and for each canary whose access is not as expected. */
  List<String> problems(Access expected) {
    List<String> problems = new ArrayList<>();
    if (!answer.equals(DemoSetup.ANSWER)) {
      problems.add("the answer was " + answer + ", not " + DemoSetup.ANSWER);
    }
    access.forEach(
        (canary, found) -> {
          if (found != expected) {
            problems.add(
                "the canary %s was %s, not %s"
                    .formatted(canary, found.displayName(), expected.displayName()));
          }
        });
    return problems;
  }
}
