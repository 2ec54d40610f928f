package aegis.host.thread;

import aegis.host.environment.EnvironmentSettings;
import java.time.Duration;

/** How long the host waits for a plugin's code at each step, before it counts it as hung. */
public record Timeouts(Duration toLoad, Duration toProbe, Duration toPrepare, Duration toKill) {
  public static final Timeouts DEFAULT =
      new Timeouts(
          Duration.ofSeconds(10),
          Duration.ofSeconds(15),
          Duration.ofMinutes(2),
          Duration.ofSeconds(20));

  public static final String ADVICE = "On a slow machine, wait longer: AEGIS_PATIENCE=10";

  /** Returns how many times longer than usual {@code AEGIS_PATIENCE} says to wait. */
  public static int factor() {
    return EnvironmentSettings.number("AEGIS_PATIENCE", 1);
  }

  public Timeouts times(int factor) {
    return new Timeouts(
        toLoad.multipliedBy(factor),
        toProbe.multipliedBy(factor),
        toPrepare.multipliedBy(factor),
        toKill.multipliedBy(factor));
  }
}
