package aegis.mcp.importing;

import java.util.Collection;
import java.util.List;
import java.util.regex.Pattern;

/**
 * Detects secrets in arguments and variables. A doubtful value counts as a secret, since the user
 * can type it back in.
 */
final class SecretDetector {
  static final String PLACEHOLDER = "REDACTED";

  private static final String KEYWORDS =
      "token|secret|passw|passphrase|pwd|credential|auth|bearer|cookie|session|apikey|dsn"
          + "|(?<![a-z])(?:key|pass|pat|pin|sig|header|headers)(?![a-z])|key(?![a-z])";
  private static final Pattern NAME = Pattern.compile(KEYWORDS, Pattern.CASE_INSENSITIVE);

  /** As in {@code --token=x}, {@code KEY=x}, {@code Authorization: x} and {@code "key": "x"}. */
  private static final Pattern NAMED_VALUE =
      Pattern.compile(
          "(?i)((?:"
              + KEYWORDS
              + ")[\\w-]{0,40}[\"']?\\s*[=:]\\s*|bearer\\s+|(?:^|\\s)--?[\\w-]{0,40}(?:"
              + KEYWORDS
              + ")[\\w-]{0,40}\\s+)(?s:.+)");

  private static final Pattern ASSIGNMENT = Pattern.compile("(?s)\\b([A-Z][A-Z0-9_]{1,60}=).+");
  private static final Pattern URL_USER_INFO = Pattern.compile("(?<=://)\\S*@");
  private static final Pattern URL_QUERY = Pattern.compile("(://[^\\s?#]*[?#])\\S+");
  private static final Pattern KNOWN_TOKEN_FORMAT =
      Pattern.compile(
          "(?<![\\w-])(?:[sprw]k[-_]|gh[opsur]_|github_pat_|glpat-|xox[a-z]-|AKIA|eyJ)[\\w.+/=-]{6,}");
  private static final Pattern LONG_RUN = Pattern.compile("[A-Za-z0-9+_=-]{16,}");

  private SecretDetector() {}

  static boolean isSecretName(String name) {
    return NAME.matcher(name).find();
  }

  /** Tells whether this argument is an option whose value, the next argument, is secret. */
  static boolean isSecretOption(String word) {
    return word.matches("--?[\\w.-]+") && (isSecretName(word) || word.matches("-[Hkpt]"));
  }

  /**
   * Returns the text with each secret replaced. {@code known} has the secrets that were found
   * elsewhere in the file.
   */
  static String redact(String word, Collection<String> known) {
    String text = word;
    for (String secret : known) {
      text = text.replace(secret, PLACEHOLDER);
    }
    text = URL_USER_INFO.matcher(text).replaceAll(PLACEHOLDER + "@");
    for (Pattern lead : List.of(URL_QUERY, NAMED_VALUE, ASSIGNMENT)) {
      text = lead.matcher(text).replaceAll("$1" + PLACEHOLDER);
    }
    text = KNOWN_TOKEN_FORMAT.matcher(text).replaceAll(PLACEHOLDER);
    return LONG_RUN.matcher(text).replaceAll(run -> looksRandom(run.group()) ? PLACEHOLDER : "$0");
  }

  /**
   * Ordinary words seldom switch this often between digits and letters, or from lower to upper
   * case.
   */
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
