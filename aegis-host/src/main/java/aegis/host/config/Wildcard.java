package aegis.host.config;

import java.util.Collection;

/** A pattern in which {@code *} stands for any text, and every other character for itself. */
final class Wildcard {
  private Wildcard() {}

  /** Never backtracks, since an agent or a server chooses the text. */
  static boolean matches(String pattern, String text) {
    String[] literals = pattern.split("\\*", -1);
    if (literals.length == 1 || !text.startsWith(literals[0])) {
      return pattern.equals(text);
    }
    int at = literals[0].length();
    for (int i = 1; i < literals.length - 1; i++) {
      at = text.indexOf(literals[i], at);
      if (at < 0) {
        return false;
      }
      at += literals[i].length();
    }
    return text.substring(at).endsWith(literals[literals.length - 1]);
  }

  static boolean anyMatches(Collection<String> patterns, String text) {
    return patterns.stream().anyMatch(pattern -> matches(pattern, text));
  }

  /** Returns a pattern for names, unless it looks like a list or a regular expression. */
  static String forNames(String written) {
    String pattern = written.strip();
    if (!pattern.matches("[^,?|^$\\[\\]{}()\\\\\\p{Cntrl}]+")) {
      throw new ConfigException(
          "\"%s\" is not a pattern. Give a list of names, in which * stands for any text, as in [\"read_*\", search]"
              .formatted(written));
    }
    return pattern;
  }
}
