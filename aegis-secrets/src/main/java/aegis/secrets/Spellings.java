package aegis.secrets;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.net.URLEncoder;
import java.util.Base64;
import java.util.BitSet;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** The ways in which a server is likely to repeat some secrets. Immutable. */
final class Spellings {
  private final List<String> all;
  private final int longest;
  private final boolean spaced;

  private Spellings(Set<String> texts) {
    all = List.copyOf(texts);
    longest = all.stream().mapToInt(String::length).max().orElse(1);
    spaced = all.stream().anyMatch(text -> text.contains(" "));
  }

  /** Takes values of printable ASCII, with four characters or more. */
  static Spellings of(List<String> secrets) {
    Set<String> texts = new HashSet<>();
    for (String secret : secrets) {
      String json = secret.replace("\\", "\\\\").replace("\"", "\\\"");
      String form = URLEncoder.encode(secret, US_ASCII);
      String path = form.replace("+", "%20").replace("%7E", "~");
      Collections.addAll(
          texts, secret, json, json.replace("/", "\\/"), form, path, path.replace("%2F", "/"));
      for (int offset = 0; offset < 3; offset++) {
        String digits = base64(secret, offset);
        Collections.addAll(texts, digits, digits.replace('+', '-').replace('/', '_'));
      }
    }
    return new Spellings(texts);
  }

  /** Returns the digits that depend on the secret alone, when this many bytes come before it. */
  private static String base64(String secret, int offset) {
    byte[] bytes = (" ".repeat(offset) + secret).getBytes(US_ASCII);
    return Base64.getEncoder()
        .encodeToString(bytes)
        .substring((8 * offset + 5) / 6, 8 * bytes.length / 6);
  }

  /** Returns the places of the text that belong to a spelling. */
  BitSet find(String text) {
    BitSet found = new BitSet();
    for (String spelling : all) {
      for (int at = text.indexOf(spelling); at >= 0; at = text.indexOf(spelling, at + 1)) {
        found.set(at, at + spelling.length());
      }
    }
    return found;
  }

  /**
   * Returns how much of the text's end may be the start of a spelling. It does not compare the two,
   * since a tool that sees what is held back could then guess a secret letter by letter.
   */
  int unfinished(String text) {
    int count = 0;
    while (count < Math.min(longest - 1, text.length())
        && isPossible(text.charAt(text.length() - 1 - count))) {
      count++;
    }
    return count;
  }

  private boolean isPossible(char c) {
    return (c > ' ' && c <= '~') || (c == ' ' && spaced);
  }
}
