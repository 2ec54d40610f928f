package aegis.host.config;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ExpandedSizeTest {
  private static ConfigNode parse(String text) {
    ConfigNode root = ConfigDocument.parse(text.getBytes(UTF_8), false);
    ExpandedSize.check(root, 250 << 20);
    return root;
  }

  private static String entries(int count, String value) {
    return IntStream.range(0, count)
        .mapToObj(i -> "\"k" + i + "\": " + value)
        .collect(joining(",", "{", "}"));
  }

  @Test
  void toolsAreLimitedByTheHeap() {
    assertThat(parse("tools: " + entries(5000, "{}"))).isInstanceOf(ConfigNode.Mapping.class);
    assertThatThrownBy(() -> parse("tools: " + entries(5001, "{}")))
        .hasMessageContainingAll("5000 tools", "250 MiB", "-Xmx");
    assertThatCode(
            () -> ExpandedSize.check(YamlReader.read("tools: " + entries(20_000, "{}")), 1L << 30))
        .doesNotThrowAnyException();
  }

  @Test
  void valuesAreLimitedInYamlAndInJson() {
    String values = "[" + "1,".repeat(250_000) + "1]";

    assertThatThrownBy(() -> parse("x-a: " + values)).hasMessageContaining("250000 values");
    assertThatThrownBy(() -> parse("{\"x-a\": " + values + "}"))
        .hasMessageContaining("250000 values");
  }

  @Test
  void anAliasCountsAtEachUseAndASharedSectionForEachTool() {
    String big = entries(600, "1");

    assertThat(parse("x-a: " + big + "\ntools: " + big)).isInstanceOf(ConfigNode.Mapping.class);
    assertThatThrownBy(() -> parse("x-a: &a " + big + "\ntools: " + entries(600, "*a")))
        .hasMessageContaining("250000 values");
    assertThatThrownBy(() -> parse("rungs: {a: " + big + "}\ntools: " + big))
        .hasMessageContaining("250000 values");
  }

  @Test
  void aLongKeyCountsForEachValueBelowIt() {
    String config = "{\"rungs\": {\"" + "k".repeat(40_000) + "\": " + entries(500, "1") + "}}";

    assertThatThrownBy(() -> parse(config)).hasMessageContaining("key paths");
  }
}
