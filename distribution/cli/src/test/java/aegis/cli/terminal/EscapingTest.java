package aegis.cli.terminal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import org.junit.jupiter.api.Test;

class EscapingTest {
  private static final String HIDDEN =
      "[\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}\\x{3164}\\x{FE0F}&&[^\\n\\t]]";

  @Provide
  Arbitrary<String> text() {
    return Arbitraries.oneOf(
            Arbitraries.integers().between(0, 0xFF),
            Arbitraries.of(0x202E, 0x2028, 0x200B, 0x3164, 0xFE0F, 0xE0041, 0x1F600, 0x4E2D))
        .map(Character::toString)
        .list()
        .ofMaxSize(30)
        .map(characters -> String.join("", characters));
  }

  @Property(seed = "1")
  void aValueNeverAddsALineOrAControlCode(@ForAll("text") String text) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    PrintStream out = new EscapingPrintStream(new PrintStream(bytes, true, UTF_8));
    out.println(text);
    out.printf("%s%n", text);
    out.append(text).println();

    assertThat(bytes.toString(UTF_8))
        .isEqualTo((ControlCodes.escape(text) + "\n").repeat(3))
        .hasLineCount(3)
        .doesNotContainPattern(HIDDEN);
  }

  @Property(seed = "2")
  void jsonKeepsItsValuesEvenWhenWrittenByteByByte(@ForAll("text") String text) throws IOException {
    ByteArrayOutputStream plain = new ByteArrayOutputStream();
    try (JsonGenerator json = new JsonFactory().createGenerator(plain)) {
      byte[] utf8 = text.getBytes(UTF_8);
      json.writeUTF8String(utf8, 0, utf8.length);
    }
    ByteArrayOutputStream escaped = new ByteArrayOutputStream();
    try (OutputStream out = new EscapingOutputStream(escaped)) {
      for (byte one : plain.toByteArray()) {
        out.write(one);
      }
    }

    assertThat(escaped.toString(UTF_8)).doesNotContainPattern(HIDDEN);
    try (JsonParser parser = new JsonFactory().createParser(escaped.toByteArray())) {
      assertThat(parser.nextTextValue()).isEqualTo(text);
    }
  }

  @Property(seed = "3")
  void anyBytesBecomeUtf8WithoutControlCodes(@ForAll byte[] bytes) throws IOException {
    ByteArrayOutputStream escaped = new ByteArrayOutputStream();
    new EscapingOutputStream(escaped).write(bytes);

    String shown = escaped.toString(UTF_8);
    assertThat(shown).doesNotContainPattern(HIDDEN);
    assertThat(shown.getBytes(UTF_8)).isEqualTo(escaped.toByteArray());
  }

  @Test
  void visibleTextOfAnyScriptIsUnchanged() {
    String text = "naïve 中文 עברית \\n " + Character.toString(0x1F600);

    assertThat(ControlCodes.escape(text)).isEqualTo(text);
  }

  @Test
  void aStackTraceKeepsItsLinesAndItsMessageAddsNone() {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    new IOException("a\033[8m\naegis: b")
        .printStackTrace(new EscapingPrintStream(new PrintStream(bytes, true, UTF_8)));

    assertThat(bytes.toString(UTF_8))
        .startsWith("java.io.IOException: a\\u001b[8m\\naegis: b\n\tat aegis.cli");
  }
}
