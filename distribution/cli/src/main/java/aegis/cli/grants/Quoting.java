package aegis.cli.grants;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import java.util.Collection;
import java.util.stream.Collectors;

/** Quotes text that a user will paste into a shell or a config. */
public final class Quoting {
  private Quoting() {}

  public static String forShell(String word) {
    return word.matches("[\\w./=:,+@%{}-]+") ? word : "'" + word.replace("'", "'\\''") + "'";
  }

  /** Returns a YAML list on one line. */
  static String listForConfig(Collection<?> items) {
    return items.stream()
        .map(item -> forConfig(item.toString()))
        .collect(Collectors.joining(", ", "[", "]"));
  }

  private static String forConfig(String text) {
    return text.matches("[./][\\w./+@-]*")
        ? text
        : '"' + new String(JsonStringEncoder.getInstance().quoteAsString(text)) + '"';
  }
}
