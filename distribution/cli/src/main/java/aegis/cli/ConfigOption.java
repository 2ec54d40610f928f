package aegis.cli;

import aegis.host.config.Config;
import java.nio.file.Path;
import picocli.CommandLine.Option;

/** The {@code --config} flag. */
final class ConfigOption {
  @Option(
      names = "--config",
      paramLabel = "FILE",
      description = "The config, in YAML or JSON (default: ./" + Installation.CONFIG + ").")
  private Path file = Path.of(Installation.CONFIG);

  void set(String path) {
    file = Path.of(path);
  }

  Path file() {
    return file;
  }

  Config read() {
    return Config.read(file);
  }
}
