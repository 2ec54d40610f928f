package aegis.rung.sel4;

import java.util.LinkedHashSet;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/**
 * Tells the operator what one tool needed that this rung lacks. The tool itself gets only an errno.
 * It is not thread-safe.
 */
final class UnsupportedCalls {
  static final String FIX = "Run it on a rung that has Linux, such as process or microvm";

  /** The tool chooses the numbers, so only this many calls without a name are kept. */
  private static final int MAX_UNNAMED = 8;

  private final String program;
  private final Consumer<String> operator;
  private final Set<MissingFacility> facilities = new LinkedHashSet<>();
  private final Set<Integer> unnamed = new LinkedHashSet<>();

  UnsupportedCalls(String program, Consumer<String> operator) {
    this.program = program;
    this.operator = operator;
  }

  /**
   * Records a refused call. An essential facility is reported at once, because a shell may exit
   * with 0 after a failed pipeline, and a session may not end at all.
   */
  void record(int call, long firstArgument) {
    Optional<MissingFacility> needed = MissingFacility.neededBy(call, firstArgument);
    if (needed.isEmpty()) {
      if (unnamed.size() < MAX_UNNAMED) {
        unnamed.add(call);
      }
    } else if (facilities.add(needed.get()) && needed.get().isEssential()) {
      operator.accept(
          "%s asked for %s, which this rung lacks. %s"
              .formatted(program, needed.get().description(), FIX));
    }
  }

  /** Reports the other refused calls, as possible causes of the tool's failure. */
  void explainFailure() {
    Set<String> causes = new LinkedHashSet<>();
    facilities.stream()
        .filter(facility -> !facility.isEssential())
        .forEach(facility -> causes.add(facility.description()));
    unnamed.forEach(call -> causes.add("aarch64 system call " + Integer.toUnsignedString(call)));
    if (!causes.isEmpty()) {
      operator.accept(
          "%s may have failed because it asked for what this rung lacks: %s. %s"
              .formatted(program, String.join("; ", causes), FIX));
    }
  }
}
