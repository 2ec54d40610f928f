package aegis.bench;

import java.util.OptionalDouble;

/**
 * The target for the ratio between Aegis and its peer.
 *
 * @param isSpeed true for a ratio of speeds, where higher is better; false for a ratio of costs
 * @param bound the worst ratio that meets the target, if there is one
 */
record RatioTarget(boolean isSpeed, OptionalDouble bound) {
  static RatioTarget cost(double atMost) {
    return new RatioTarget(false, OptionalDouble.of(atMost));
  }

  static RatioTarget speed(double atLeast) {
    return new RatioTarget(true, OptionalDouble.of(atLeast));
  }

  /** Returns the same kind of ratio, with no bound to meet. */
  RatioTarget withoutBound() {
    return new RatioTarget(isSpeed, OptionalDouble.empty());
  }

  boolean isMissedBy(double ratio) {
    return bound.stream().anyMatch(limit -> isSpeed ? ratio < limit : ratio > limit);
  }

  String format() {
    return bound.isEmpty() ? "" : (isSpeed ? "≥ " : "≤ ") + bound.getAsDouble() + "×";
  }
}
