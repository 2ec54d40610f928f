package aegis.host.environment;

import aegis.host.config.ConfigException;
import java.util.Objects;

/** The numbers that an operator can set in the host's environment. */
public final class EnvironmentSettings {
  public static final int MAX_VALUE = 9999;

  private EnvironmentSettings() {}

  public static int number(String variable, int byDefault) {
    String text = Objects.requireNonNullElse(System.getenv(variable), "").strip();
    if (text.isEmpty()) {
      return byDefault;
    }
    if (!text.matches("[1-9]\\d{0,3}")) {
      throw new ConfigException(
          "%s=%s cannot be used. Give a whole number from 1 to %d, or unset it"
              .formatted(variable, text, MAX_VALUE));
    }
    return Integer.parseInt(text);
  }
}
