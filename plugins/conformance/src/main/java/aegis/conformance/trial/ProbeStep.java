package aegis.conformance.trial;

import java.util.Arrays;
import java.util.List;

/** One thing for the probe to do. The table at the end of {@code probe.c} lists them. */
public record ProbeStep(List<String> words) {
  public static ProbeStep step(Object... words) {
    return new ProbeStep(Arrays.stream(words).map(String::valueOf).toList());
  }

  @Override
  public String toString() {
    return String.join(" ", words);
  }
}
