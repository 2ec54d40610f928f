package aegis.secrets;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.net.URLEncoder;
import java.util.List;
import java.util.Map;
import java.util.Random;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.Size;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Masking of the escapes that JSON, URL and HTML encoders write. */
class EscapedSecretTest {
  private static final Map<Character, String> NAMES =
      Map.of('&', "amp", '"', "quot", '/', "sol", '+', "plus", '\\', "bsol", '%', "percnt");

  enum Encoder {
    JSON,
    URL,
    HTML,
    MIXED;

    /** Escapes a character in one of the ways that this encoder has. */
    String escape(char c, Random random) {
      String hex = (random.nextBoolean() ? "%02x" : "%02X").formatted((int) c);
      boolean brief = random.nextBoolean();
      return switch (this) {
        case JSON -> brief && "\"\\/".indexOf(c) >= 0 ? "\\" + c : "\\u00" + hex;
        case URL -> brief && c == ' ' ? "+" : "%" + hex;
        case HTML ->
            brief && NAMES.containsKey(c)
                ? "&" + NAMES.get(c) + ";"
                : List.of("&#x" + hex, "&#" + (int) c, "&#0" + (int) c).get(random.nextInt(3))
                    + ";";
        case MIXED -> List.of(JSON, URL, HTML).get(random.nextInt(3)).escape(c, random);
      };
    }
  }

  @Provide
  Arbitrary<String> secret() {
    return Arbitraries.oneOf(
        Arbitraries.strings().withCharRange(' ', '~').ofMinLength(4).ofMaxLength(40),
        Arbitraries.strings().withChars("\\%25&#;+ /u0").ofMinLength(4).ofMaxLength(12));
  }

  @Provide
  Arbitrary<String> noise() {
    return Arbitraries.strings().withChars("\\\\%%25&#;+ /u0c\nÿ").ofMaxLength(400);
  }

  private static String encoded(char c, List<Encoder> encoders, Random random) {
    String text = String.valueOf(c);
    for (Encoder encoder : encoders) {
      StringBuilder next = new StringBuilder();
      for (int i = 0; i < text.length(); i++) {
        char each = text.charAt(i);
        next.append(random.nextInt(3) == 0 ? encoder.escape(each, random) : each);
      }
      text = next.length() <= EscapeDecoder.MAX_ESCAPE_BYTES ? next.toString() : text;
    }
    return text;
  }

  private static SecretMask maskOf(String secret) {
    return new SecretMask(SecretEncodings.of(List.of(secret)));
  }

  @Property(seed = "3", tries = 2000)
  void aSecretIsMaskedUnderAnyEncodersHoweverTheStreamIsCut(
      @ForAll("secret") String secret,
      @ForAll @Size(max = 3) List<Encoder> encoders,
      @ForAll("noise") String around,
      @ForAll long seed) {
    Random random = new Random(seed);
    StringBuilder escaped = new StringBuilder();
    secret.chars().forEach(c -> escaped.append(encoded((char) c, encoders, random)));
    String text = around + escaped + around;

    SecretMask mask = maskOf(secret);
    StringBuilder out = new StringBuilder();
    for (int at = 0, end; at < text.length(); at = end) {
      end = Math.min(text.length(), at + random.nextInt(4));
      out.append(new String(mask.next(text.substring(at, end), false), ISO_8859_1));
    }
    out.append(mask.whole(""));

    assertThat(out.toString()).hasSameSizeAs(text).isEqualTo(mask.whole(text));
    assertThat(out.substring(around.length(), around.length() + escaped.length())).matches("\\*+");
  }

  @Property(seed = "4")
  void textWithoutTheSecretIsUnchanged(@ForAll("noise") String text) {
    assertThat(maskOf("sk-live/4f9a").whole(text)).isEqualTo(text);
  }

  @Property(seed = "5")
  void whatIsHeldBackDependsOnTheLengthOfASecretAndNotOnItsLetters(@ForAll("noise") String text) {
    String guess = text + "sk%2d1\\u00";

    assertThat(maskOf("sk-12345").next(guess, false))
        .isEqualTo(maskOf("pq-98765").next(guess, false));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "ab\\u002Bcd/ef\\u003d\\u003d",
        "ab%2bcd%2fef%3d%3d",
        "ab&plus;cd&sol;ef&equals;&#X0003D;",
        "ab%2Bcd\\/ef%3D%3d",
        "ab%25252Bcd%25252Fef%25253D%25253D",
        "ab\\u0026#43;cd\\\\\\/ef==",
        "%59WIrY2QvZWY9\\u0050"
      })
  void theseEchoesAreMaskedAndWhatSurroundsThemIsNot(String echo) {
    String emoji = "\\ud83d\\ude00";

    assertThat(maskOf("ab+cd/ef==").whole(emoji + echo + emoji))
        .isEqualTo(emoji + "*".repeat(echo.length()) + emoji);
  }

  @Test
  void theHtmlNameForTwoLettersIsMasked() {
    assertThat(maskOf("a/fjord").whole("a&sol;&fjlig;ord")).matches("\\*+");
  }

  @Test
  void theLongestSecretIsMaskedWhenItArrivesByteByByte() {
    StringBuilder secret = new StringBuilder();
    new Random(1).ints(8192, ' ', '~').forEach(secret::appendCodePoint);
    String echo = URLEncoder.encode(URLEncoder.encode(secret.toString(), ISO_8859_1), ISO_8859_1);
    SecretMask mask = maskOf(secret.toString());
    StringBuilder out = new StringBuilder();
    for (char c : (echo + echo + "\n").toCharArray()) {
      out.append(new String(mask.next(String.valueOf(c), false), ISO_8859_1));
    }

    assertThat(out.toString()).isEqualTo("*".repeat(2 * echo.length()) + "\n");
  }

  @ParameterizedTest
  @ValueSource(strings = {"x", "\\", "%25", "&amp;", "&#0", "+"})
  void littleOfAnEndlessLineIsHeldBack(String unit) {
    String line = unit.repeat(100_000);

    assertThat(line.length() - maskOf("sk-12345").next(line, false).length)
        .isLessThan(unit.equals("x") ? 10 : 200);
  }
}
