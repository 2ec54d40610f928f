package aegis.cli;

import aegis.host.Aegis;
import aegis.host.config.ConfigException;
import java.nio.file.Path;
import java.util.Optional;

/** The distribution that this command runs from, as {@code bin/aegis} names it. */
final class Installation {
  static final String CONFIG = "aegis.yaml";

  private Installation() {}

  static Optional<String> variable(String name) {
    return Optional.ofNullable(System.getenv(name)).filter(value -> !value.isEmpty());
  }

  static Path home() {
    String home = System.getProperty("aegis.home");
    if (home == null) {
      throw new ConfigException("the distribution's folder is unknown. Start Aegis with bin/aegis");
    }
    return Path.of(home);
  }

  static Path plugins() {
    return variable("AEGIS_PLUGINS").map(Path::of).orElseGet(() -> home().resolve("plugins"));
  }

  /** Returns a host whose tools can change neither Aegis nor the config that it reads unasked. */
  static Aegis host() {
    return Aegis.builder().plugins(plugins()).protect(home()).protect(Path.of(CONFIG)).build();
  }

  static String noRungs() {
    return "no rung is installed. Put a rung's jar in " + plugins();
  }
}
