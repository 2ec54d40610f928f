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
}
