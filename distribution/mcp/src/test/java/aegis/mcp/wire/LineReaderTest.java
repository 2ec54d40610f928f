package aegis.mcp.wire;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import aegis.mcp.memory.MemoryBudget;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Chars;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.StringLength;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LineReaderTest {
  private static List<RawMessage> messages(String text, int limit, int chunk) throws IOException {
    InputStream in =
        new ByteArrayInputStream(text.getBytes(UTF_8)) {
          @Override
          public synchronized int read(byte[] into, int offset, int length) {
            return super.read(into, offset, Math.min(length, chunk));
          }
        };
    LineReader lines = new LineReader(in, limit, new MemoryBudget(1 << 20), Duration.ZERO);
    List<RawMessage> messages = new ArrayList<>();
    for (RawMessage raw; (raw = lines.next()) != null; ) {
      messages.add(raw);
    }
    return messages;
  }

  @Property(seed = "1")
  void theLinesDoNotDependOnHowTheBytesArrive(
      @ForAll @Chars({'a', 'é', ' ', '\r', '\n'}) @StringLength(max = 200) String text,
      @ForAll @IntRange(min = 1, max = 12) int limit,
      @ForAll @IntRange(min = 1, max = 40) int chunk)
      throws IOException {
    List<String> expected = new ArrayList<>();
    for (String line : text.split("\n", -1)) {
      if (line.getBytes(UTF_8).length > limit) {
        expected.add("too long: " + line);
      } else if (!line.isBlank()) {
        expected.add(line);
      }
    }
    assertThat(messages(text, limit, chunk))
        .map(raw -> (raw.fault() == RawMessage.Fault.TOO_LONG ? "too long: " : "") + raw.start())
        .isEqualTo(expected);
  }

  @Test
  void aLineThatFindsNoRoomKeepsItsIdAndSpoilsNoOther() throws IOException {
    String line = "{\"id\":7,\"text\":\"%s\"}\n";
    List<RawMessage> messages =
        messages(
            line.formatted("x".repeat(2 << 20)) + line.formatted("x".repeat(9000)), 4 << 20, 4096);

    assertThatThrownBy(() -> messages.get(0).parse(9)).hasMessageContaining("memory limit of 1MiB");
    assertThat(messages.get(0).recoverId().asInt()).isEqualTo(7);
    assertThat(messages.get(1).parse(9).path("text").asText()).hasSize(9000);
    messages.forEach(RawMessage::close);
    assertThat(messages.get(0).memory().budget().used()).isZero();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{\"id\":7,\"result\":{\"text\":\"%s\"}}",
        "{\"result\":{\"id\":8,\"text\":\"%s\"},\"id\":7}"
      })
  void aLineThatIsTooLongKeepsItsIdAndSpoilsNoOther(String form) throws IOException {
    List<RawMessage> messages =
        messages(form.formatted("x".repeat(100_000)) + "\n{}\r\n", 50_000, 4096);

    assertThat(messages).hasSize(2);
    assertThatThrownBy(() -> messages.get(0).parse(9))
        .hasMessage("The message is longer than 50000 bytes");
    assertThat(messages.get(0).recoverId().asInt()).isEqualTo(7);
    assertThat(messages.get(1).parse(9)).isEqualTo(Json.object());
  }
}
