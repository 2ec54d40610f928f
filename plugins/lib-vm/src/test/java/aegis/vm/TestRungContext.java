package aegis.vm;

import aegis.spi.RungContext;
import java.nio.file.Path;
import java.util.Optional;

/** A context with no options and no programs. */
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
