package aegis.cli;

import aegis.host.config.ConfigException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The value of a flag that is written {@code NAME=VALUE}. */
record Assignment(String name, String value) {
  /** Splits at the first {@code =}. */
  static Assignment parse(String flag, String text) {
    int equals = text.indexOf('=');
    if (equals <= 0) {
      throw new ConfigException(
          "%s \"%s\" needs a name and a value. Write %s NAME=VALUE".formatted(flag, text, flag));
    }
    return new Assignment(text.substring(0, equals), text.substring(equals + 1));
  }

  /** Parses each use of a flag, and refuses a name that comes twice. */
  static Map<String, String> parseAll(String flag, List<String> texts) {
    Map<String, String> values = new LinkedHashMap<>();
    for (String text : texts) {
      Assignment assignment = parse(flag, text);
      if (values.put(assignment.name(), assignment.value()) != null) {
        throw new ConfigException(flag + " gives " + assignment.name() + " twice. Keep one");
      }
    }
    return values;
  }
}
