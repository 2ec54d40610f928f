package aegis.mcp.workspace;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WorkspaceFileToolsTest {
  private static ObjectNode lines(String text, int first, int count) throws IOException {
    return WorkspaceFileTools.lines(new ByteArrayInputStream(text.getBytes(UTF_8)), first, count);
  }

  @Test
  void aLongFileIsReadWholeByFollowingTheOffsets() throws IOException {
    String all =
        IntStream.range(0, 30_000).mapToObj(n -> "é" + n + "\n").collect(Collectors.joining());
    StringBuilder read = new StringBuilder();
    for (String offset = "1"; !offset.isEmpty(); ) {
      JsonNode content = lines(all, Integer.parseInt(offset), Integer.MAX_VALUE).path("content");
      read.append(content.at("/0/text").asText());
      offset = content.at("/1/text").asText().replaceAll("\\D", "");
    }
    assertThat(read).hasToString(all);
  }

  @Test
  void anOffsetAndALimitChooseLines() throws IOException {
    assertThat(lines("a\nb\nc\n", 2, 1).at("/content/0/text").asText()).isEqualTo("b\n");
    assertThat(lines("a\n", 3, 1).toString()).contains("ends before line 3");
    assertThat(lines("x".repeat(50_000), 1, 1).at("/content/1/text").asText())
        .contains("line 1 is cut");
  }

  @Test
  void anEditKeepsTheFilesLineEndsAndOtherBytes() {
    assertThat(WorkspaceFileTools.replaced("\u00e9\r\na\r\nb\r\n", "a\nb", "a\nc\nb", false))
        .isEqualTo("\u00e9\r\na\r\nc\r\nb\r\n");
    assertThat(WorkspaceFileTools.replaced("a a", "a", "$1", true)).isEqualTo("$1 $1");
  }

  @ParameterizedTest
  @CsvSource({"a, more than once", "b, not in the file", "'', is empty"})
  void anEditThatIsNotClearIsRefused(String old, String message) {
    assertThatThrownBy(() -> WorkspaceFileTools.replaced("a a", old, "x", false))
        .hasMessageContaining(message);
  }
}
