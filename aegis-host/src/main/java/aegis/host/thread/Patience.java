package aegis.host.thread;

import java.time.Duration;

/** How long the host waits for a plugin's code at each step, before it counts it as hung. */
public record Patience(Duration toLoad, Duration toProbe, Duration toPrepare, Duration toDie) {
  public static final Patience USUAL =
      new Patience(
          Duration.ofSeconds(10),
          Duration.ofSeconds(15),
          Duration.ofMinutes(2),
          Duration.ofSeconds(20));

  public static final String ADVICE = "On a slow machine, wait longer: AEGIS_PATIENCE=10";

  /** Returns how many times longer than usual {@code AEGIS_PATIENCE} says to wait. */
  public static int factor() {
    return Knobs.number("AEGIS_PATIENCE", 1);
  }

  public Patience times(int factor) {
    return new Patience(
        toLoad.multipliedBy(factor),
        toProbe.multipliedBy(factor),
        toPrepare.multipliedBy(factor),
        toDie.multipliedBy(factor));
  }
}
