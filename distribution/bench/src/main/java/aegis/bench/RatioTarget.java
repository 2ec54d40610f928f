package aegis.bench;

import java.util.OptionalDouble;

/**
 * What a ratio should be.
 *
 * @param isSpeed whether the ratio is one of speeds, and should be high, or one of costs
 * @param bound the worst ratio that meets the target, if there is one
 */
record RatioTarget(boolean isSpeed, OptionalDouble bound) {
  static RatioTarget cost(double atMost) {
    return new RatioTarget(false, OptionalDouble.of(atMost));
  }

  static RatioTarget speed(double atLeast) {
    return new RatioTarget(true, OptionalDouble.of(atLeast));
  }

  /** Returns the same kind of ratio, with nothing asked of it. */
  RatioTarget unbound() {
    return new RatioTarget(isSpeed, OptionalDouble.empty());
  }

  boolean isMissedBy(double ratio) {
    return bound.stream().anyMatch(limit -> isSpeed ? ratio < limit : ratio > limit);
  }

  String words() {
    return bound.isEmpty() ? "" : (isSpeed ? "≥ " : "≤ ") + bound.getAsDouble() + "×";
  }
}
