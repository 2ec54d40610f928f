package aegis.mcp.importing;

import java.util.Collection;
import java.util.List;
import java.util.regex.Pattern;

/** Tells secrets from other words. In doubt it says secret: the user can type a word back in. */
final class SecretDetector {
  static final String MARK = "REDACTED";

  private static final String WORDS =
      "token|secret|passw|passphrase|pwd|credential|auth|bearer|cookie|session|apikey|dsn"
          + "|(?<![a-z])(?:key|pass|pat|pin|sig|header|headers)(?![a-z])|key(?![a-z])";
  private static final Pattern NAME = Pattern.compile(WORDS, Pattern.CASE_INSENSITIVE);

  /** As in {@code --token=x}, {@code KEY=x}, {@code Authorization: x} and {@code "key": "x"}. */
  private static final Pattern NAMED =
      Pattern.compile(
          "(?i)((?:"
              + WORDS
              + ")[\\w-]{0,40}[\"']?\\s*[=:]\\s*|bearer\\s+|(?:^|\\s)--?[\\w-]{0,40}(?:"
              + WORDS
              + ")[\\w-]{0,40}\\s+)(?s:.+)");

  private static final Pattern ASSIGNED = Pattern.compile("(?s)\\b([A-Z][A-Z0-9_]{1,60}=).+");
  private static final Pattern USER = Pattern.compile("(?<=://)\\S*@");
  private static final Pattern QUERY = Pattern.compile("(://[^\\s?#]*[?#])\\S+");
  private static final Pattern ISSUED =
      Pattern.compile(
          "(?<![\\w-])(?:[sprw]k[-_]|gh[opsur]_|github_pat_|glpat-|xox[a-z]-|AKIA|eyJ)[\\w.+/=-]{6,}");
  private static final Pattern RUN = Pattern.compile("[A-Za-z0-9+_=-]{16,}");

  private SecretDetector() {}

  static boolean isSecretName(String name) {
    return NAME.matcher(name).find();
  }

  /** Tells whether this word is an option whose value, the next word, is secret. */
  static boolean announcesSecret(String word) {
    return word.matches("--?[\\w.-]+") && (isSecretName(word) || word.matches("-[Hkpt]"));
  }

  /** Returns the word with each secret in it replaced. The known ones are the file's own. */
  static String redact(String word, Collection<String> known) {
    String text = word;
    for (String secret : known) {
      text = text.replace(secret, MARK);
    }
    text = USER.matcher(text).replaceAll(MARK + "@");
    for (Pattern lead : List.of(QUERY, NAMED, ASSIGNED)) {
      text = lead.matcher(text).replaceAll("$1" + MARK);
    }
    text = ISSUED.matcher(text).replaceAll(MARK);
    return RUN.matcher(text).replaceAll(run -> looksRandom(run.group()) ? MARK : "$0");
  }

  /** Words seldom switch between digits and letters, or from small to capital, this often. */
  private static boolean looksRandom(String run) {
    int switches = 0;
    for (int i = 1; i < run.length(); i++) {
      char before = run.charAt(i - 1);
      char now = run.charAt(i);
      if (Character.isLetterOrDigit(before) && Character.isLetterOrDigit(now)) {
        boolean digits = Character.isDigit(before) != Character.isDigit(now);
        switches += digits || (Character.isLowerCase(before) && Character.isUpperCase(now)) ? 1 : 0;
      }
    }
    return switches >= 4 || run.matches(".*\\d{12}.*");
  }
}
