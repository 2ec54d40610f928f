package aegis.e2e.faults;

import java.time.Duration;

/** The time bounds of the test. Only {@code AEGIS_PATIENCE} stretches them. */
final class Timing {
  static final int PATIENCE = patience();

  /** How long a tool may outlive its deadline or its revocation. */
  static final Duration MAX_OVERRUN = Duration.ofSeconds(PATIENCE);

  /** How long to wait for something that must happen, but has no stated bound. */
  static final Duration MAX_WAIT = Duration.ofMinutes(PATIENCE);

  private Timing() {}

  private static int patience() {
    String factor = System.getenv().getOrDefault("AEGIS_PATIENCE", "").strip();
    return factor.isEmpty() ? 1 : Integer.parseInt(factor);
  }
}
