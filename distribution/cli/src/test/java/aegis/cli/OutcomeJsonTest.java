package aegis.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.Arrays;
import java.util.Base64;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class OutcomeJsonTest {
  private static JsonNode printed(byte[] output) throws IOException {
    ByteArrayOutputStream line = new ByteArrayOutputStream();
    JsonPrinter.write(json -> OutcomeJson.stream(json, "stdout", output), line);
    assertThat(line.toString(UTF_8)).hasLineCount(1).endsWith("}\n");
    return new ObjectMapper().readTree(line.toByteArray());
  }

  @Property(seed = "1")
  void anyBytesCanBeRecoveredExactly(@ForAll byte[] output) throws IOException {
    JsonNode json = printed(output);
    assertThat(json.size()).isOne();
    assertThat(
            json.has("stdout")
                ? json.get("stdout").asText().getBytes(UTF_8)
                : Base64.getDecoder().decode(json.get("stdoutBase64").asText()))
        .isEqualTo(output);
  }

  @Property(seed = "2")
  void textStaysText(@ForAll String text) throws IOException {
    String output = (text + "😀\n").repeat(50);
    assertThat(printed(output.getBytes(UTF_8)).path("stdout").asText()).isEqualTo(output);
  }

  @Test
  void longTextThatWasCutInsideACharacterIsNotText() throws IOException {
    byte[] whole = "é".repeat(5000).getBytes(UTF_8);
    assertThat(printed(Arrays.copyOf(whole, whole.length - 1)).has("stdoutBase64")).isTrue();
  }
}
