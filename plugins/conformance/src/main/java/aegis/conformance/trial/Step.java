package aegis.conformance.trial;

import java.util.Arrays;
import java.util.List;

/** One thing for the probe to do. The table at the end of {@code probe.c} lists them. */
public record Step(List<String> words) {
  public static Step step(Object... words) {
    return new Step(Arrays.stream(words).map(String::valueOf).toList());
  }

  @Override
  public String toString() {
    return String.join(" ", words);
  }
}
