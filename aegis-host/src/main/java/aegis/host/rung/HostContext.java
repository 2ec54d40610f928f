package aegis.host.rung;

import aegis.spi.RungContext;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;

/** What the host lends a rung under one set of options. */
record HostContext(Map<String, String> options, Path cache) implements RungContext {
  @Override
  public Optional<String> option(String key) {
    return Optional.ofNullable(options.get(key));
  }

  @Override
  public Optional<Path> findProgram(String name) {
    if (name.contains("/")) {
      return Optional.of(Path.of(name).toAbsolutePath()).filter(SearchPath::isProgram);
    }
    return SearchPath.ofHost().find(name).stream().findFirst();
  }
}
