package aegis.secrets;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Base64;
import java.util.List;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.CharRange;
import net.jqwik.api.constraints.StringLength;
import org.junit.jupiter.api.Test;

class SecretMaskTest {
  @Property(seed = "1")
  void howAStreamIsCutMakesNoDifference(
      @ForAll @CharRange(from = 'a', to = 'b') @StringLength(min = 4, max = 6) String secret,
      @ForAll List<@CharRange(from = 'a', to = 'c') @StringLength(max = 9) String> pieces) {
    SecretEncodings encodings = SecretEncodings.of(List.of(secret, "bbab bbbb"));
    SecretMask mask = new SecretMask(encodings);
    StringBuilder out = new StringBuilder();
    pieces.forEach(
        piece -> out.append(new String(mask.next(piece.replace('c', ' '), false), ISO_8859_1)));
    out.append(new String(mask.next("", true), ISO_8859_1));

    String text = String.join("", pieces).replace('c', ' ');
    assertThat(out.toString())
        .isEqualTo(new SecretMask(encodings).whole(text))
        .hasSameSizeAs(text)
        .doesNotContain(secret);
  }

  @Property(seed = "2")
  void aSecretIsFoundInBase64WhereverItStarts(
      @ForAll @CharRange(from = '!', to = '~') @StringLength(min = 8, max = 60) String secret,
      @ForAll @CharRange(from = '!', to = '~') @StringLength(max = 7) String around) {
    String encoded =
        Base64.getEncoder().encodeToString((around + secret + around).getBytes(US_ASCII));

    assertThat(new SecretMask(SecretEncodings.of(List.of(secret))).whole(encoded))
        .contains("*".repeat(secret.length()));
  }

  @Test
  void aSecretIsFoundAsJsonAndAsAUrlSpellIt() {
    SecretEncodings encodings = SecretEncodings.of(List.of("a/b \"c\"+d"));

    assertThat(
            List.of(
                "a/b \\\"c\\\"+d", "a\\/b \\\"c\\\"+d", "a%2Fb+%22c%22%2Bd", "a/b%20%22c%22%2Bd"))
        .allMatch(text -> new SecretMask(encodings).whole(text).matches("\\*+"));
    assertThat(new SecretMask(encodings).whole("a/b ÿ")).isEqualTo("a/b ÿ");
  }

  @Test
  void whatIsHeldBackDoesNotTellARightGuessFromAWrongOne() {
    SecretEncodings encodings = SecretEncodings.of(List.of("sk-12345"));

    assertThat(new SecretMask(encodings).next("guess sk-1", false))
        .isEqualTo(new SecretMask(encodings).next("guess sk-9", false));
  }
}
