package aegis.cli;

import aegis.host.config.ConfigException;
import java.util.Locale;

/**
 * The values of {@code AEGIS_DAEMON}. The launcher acts on it first, so a command that reaches the
 * JVM is one that no daemon has served.
 */
enum DaemonUse {
  AUTO,
  OFF,
  REQUIRE;

  static DaemonUse ofEnvironment() {
    String value = Installation.variable("AEGIS_DAEMON").orElse("auto");
    for (DaemonUse use : values()) {
      if (use.name().toLowerCase(Locale.ROOT).equals(value)) {
        return use;
      }
    }
    throw new ConfigException(
        "AEGIS_DAEMON=" + value + " cannot be used. Choose from: auto, off, require");
  }

  /**
   * Throws {@link ConfigException}, with the client's reason, if only the daemon may run the tool.
   */
  void requireOptional() {
    if (this == REQUIRE) {
      throw new ConfigException(
          "the daemon did not serve this command: %s. Unset AEGIS_DAEMON to run without it, or start it from here: aegis daemon stop; aegis daemon start"
              .formatted(Installation.variable("AEGIS_DAEMON_DECLINED").orElse("none is running")));
    }
  }
}
