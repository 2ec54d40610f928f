package aegis.conformance.harness;

import java.util.Arrays;
import java.util.List;

/** One step for the probe program to take. The table at the end of {@code probe.c} lists them. */
public record ProbeStep(List<String> arguments) {
  public static ProbeStep step(Object... arguments) {
    return new ProbeStep(Arrays.stream(arguments).map(String::valueOf).toList());
  }

  @Override
  public String toString() {
    return String.join(" ", arguments);
  }
}
