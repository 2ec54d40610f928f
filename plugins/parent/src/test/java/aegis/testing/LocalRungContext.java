package aegis.testing;

import aegis.spi.RungContext;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.Map;
import java.util.Optional;

/** A context with which a test uses a rung on this machine, without a host. */
public record LocalRungContext(Path cache, Map<String, String> options) implements RungContext {
  @Override
  public Optional<String> option(String key) {
    return Optional.ofNullable(options.get(key));
  }

  @Override
  public Optional<Path> findProgram(String name) {
    return Arrays.stream(System.getenv().getOrDefault("PATH", "").split(":", -1))
        .map(folder -> Path.of(folder).resolve(name))
        .filter(Files::isExecutable)
        .findFirst();
  }

  /** Tests may run on a busy machine. */
  @Override
  public Duration patience(Duration usual) {
    return usual.multipliedBy(2);
  }
}
