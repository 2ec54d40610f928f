package aegis.host.config;

import java.util.List;
import java.util.Set;

/**
 * A piece of a YAML or JSON document, with its line. Scalars stay text, exactly as written, so that
 * the key decides what a value means: {@code NO}, {@code 010} and {@code 1.10} are never converted.
 */
sealed interface ConfigNode {
  int MAX_DEPTH = 32;

  int line();

  /** A single value. It is plain if it was written without quotes. */
  record Scalar(int line, String text, boolean plain) implements ConfigNode {
    boolean isNull() {
      return plain && Set.of("", "~", "null", "Null", "NULL").contains(text);
    }
  }

  record Sequence(int line, List<ConfigNode> items) implements ConfigNode {}

  record Mapping(int line, List<Entry> entries) implements ConfigNode {}

  record Entry(int line, String key, ConfigNode value) {}

  static ConfigLineException tooDeep(int line) {
    return new ConfigLineException(
        line, "the config nests more than " + MAX_DEPTH + " levels deep. Flatten it");
  }
}
