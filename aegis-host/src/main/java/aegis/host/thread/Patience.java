package aegis.host.thread;

import aegis.host.config.ConfigException;
import java.time.Duration;
import java.util.Objects;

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
    String text = Objects.requireNonNullElse(System.getenv("AEGIS_PATIENCE"), "").strip();
    if (text.isEmpty()) {
      return 1;
    }
    if (!text.matches("[1-9]\\d{0,3}")) {
      throw new ConfigException(
          "AEGIS_PATIENCE=%s is not a factor. Give a whole number from 1 to 9999, such as 10"
              .formatted(text));
    }
    return Integer.parseInt(text);
  }

  public Patience times(int factor) {
    return new Patience(
        toLoad.multipliedBy(factor),
        toProbe.multipliedBy(factor),
        toPrepare.multipliedBy(factor),
        toDie.multipliedBy(factor));
  }
}
