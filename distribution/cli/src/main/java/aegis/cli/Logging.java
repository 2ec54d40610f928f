package aegis.cli;

import aegis.host.config.ConfigException;
import java.util.List;
import java.util.Locale;

/** The log of the host, which is off unless {@code AEGIS_LOG} names a level. It goes to stderr. */
final class Logging {
  private static final List<String> LEVELS =
      List.of("off", "error", "warn", "info", "debug", "trace");
  private static final String PROPERTY = "org.slf4j.simpleLogger.defaultLogLevel";

  private Logging() {}

  /** Must run before the host's first class is loaded. */
  static void configure() {
    String level = Installation.variable("AEGIS_LOG").orElse("off").toLowerCase(Locale.ROOT);
    if (!LEVELS.contains(level)) {
      throw new ConfigException(
          "AEGIS_LOG=%s names no level. Choose from: %s"
              .formatted(level, String.join(", ", LEVELS)));
    }
    System.setProperty(PROPERTY, level);
    if (level.equals("off")) {
      // This spares SLF4J its search of every jar for a provider, and the provider's for settings.
      System.setProperty("slf4j.provider", "org.slf4j.helpers.NOP_FallbackServiceProvider");
      System.setProperty("slf4j.internal.verbosity", "WARN");
    }
  }

  /** Prints a failure's stack trace, if logging is on. */
  static void trace(Throwable failure) {
    if (!System.getProperty(PROPERTY, "off").equals("off")) {
      failure.printStackTrace(System.err);
    }
  }
}
