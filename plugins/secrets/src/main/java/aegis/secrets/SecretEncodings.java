package aegis.secrets;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.util.Arrays;
import java.util.Base64;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** The texts that would reveal some secrets, before any escaping: each as it is, and in Base64. */
final class SecretEncodings {
  private final String[][] byFirstCharacter = new String['~' + 1][];
  private final int shortest;
  private final int longest;
  private final boolean spaced;

  private SecretEncodings(Set<String> all) {
    Arrays.setAll(
        byFirstCharacter,
        c -> all.stream().filter(text -> text.charAt(0) == c).toArray(String[]::new));
    shortest = all.stream().mapToInt(String::length).min().orElse(1);
    longest = all.stream().mapToInt(String::length).max().orElse(1);
    spaced = all.stream().anyMatch(text -> text.contains(" "));
  }

  /** Takes values of printable ASCII, with four characters or more. */
  static SecretEncodings of(List<String> secrets) {
    Set<String> texts = new HashSet<>(secrets);
    for (String secret : secrets) {
      for (int offset = 0; offset < 3; offset++) {
        String digits = base64(secret, offset);
        Collections.addAll(texts, digits, digits.replace('+', '-').replace('/', '_'));
      }
    }
    // This is the only name in HTML that stands for two characters of ASCII.
    List.copyOf(texts).forEach(text -> texts.add(text.replace("fj", "&fjlig;")));
    return new SecretEncodings(texts);
  }

  /** Returns the digits that depend on the secret alone, when this many bytes come before it. */
  private static String base64(String secret, int offset) {
    byte[] bytes = (" ".repeat(offset) + secret).getBytes(US_ASCII);
    return Base64.getEncoder()
        .encodeToString(bytes)
        .substring((8 * offset + 5) / 6, 8 * bytes.length / 6);
  }

  /** Returns the spellings that start with a character of ASCII. The array must not be changed. */
  String[] startingWith(char c) {
    return byFirstCharacter[c];
  }

  int shortest() {
    return shortest;
  }

  int longest() {
    return longest;
  }

  /** Tells whether a byte can be part of a spelling, escaped or not. */
  boolean isPossible(char c) {
    return (c > ' ' && c <= '~') || (c == ' ' && spaced);
  }
}
