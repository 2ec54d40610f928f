package aegis.vm;

import aegis.spi.RungContext;
import java.nio.file.Path;
import java.util.Optional;

/** What a host gives a rung with no options. */
record TestRungContext(Path cache) implements RungContext {
  @Override
  public Optional<String> option(String key) {
    return Optional.empty();
  }

  @Override
  public Optional<Path> findProgram(String name) {
    return Optional.empty();
  }
}
