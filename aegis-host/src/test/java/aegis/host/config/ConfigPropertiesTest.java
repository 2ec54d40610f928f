package aegis.host.config;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.Size;
import org.snakeyaml.engine.v2.api.Dump;
import org.snakeyaml.engine.v2.api.DumpSettings;
import org.snakeyaml.engine.v2.common.FlowStyle;
import org.snakeyaml.engine.v2.schema.CoreSchema;

class ConfigPropertiesTest {
  private static final String SAMPLE =
      """
      {"version": 1, "defaults": {"limits": {"time": "5s"}}, "rungs": {"a": {"b": "~"}},
       "tools": {"t": {"command": ["a", "{p}"], "read": ["."], "image": "a:1", "taints": "x",
        "env": {"A": {"from-env": "B"}}, "parameters": {"p": {"type": "string", "enum": [1.5]}}}}}
      """;
  private static final List<String> TOKENS =
      List.of(
          "",
          " ",
          "\n",
          "\n  ",
          "\t",
          ": ",
          "- ",
          "? ",
          ",",
          "[",
          "]",
          "{",
          "}",
          "\"",
          "'",
          "#",
          "&a ",
          "*a",
          "<<: ",
          "!",
          "!!str ",
          "!<%",
          "|",
          ">9",
          "---\n",
          "...\n",
          "%YAML 1.",
          "%TAG ",
          "\\",
          "\\x",
          "\\U",
          "\\UFFFFFFFF",
          "\\ud800",
          "\\0",
          "~",
          "null",
          "1e999",
          "99999999999",
          "/*",
          "//",
          "🙂",
          "\u0085",
          "\u2028",
          "\uFEFF",
          "tools",
          "command",
          "env");

  private static void assertReadOrRefused(byte[] bytes) {
    for (Path file : List.of(Configs.FILE, Configs.JSON_FILE)) {
      try {
        assertThat(Config.parse(file, bytes).tools()).isNotEmpty();
      } catch (ConfigException refused) {
        assertThat(refused).hasMessageMatching("(?s)" + file + ":[1-9]\\d*: \\S.*");
      }
    }
  }

  @Property(seed = "1")
  void anyBytesAreReadOrRefusedWithALine(@ForAll byte[] bytes) {
    assertReadOrRefused(bytes);
  }

  @Property(seed = "1", tries = 1500)
  void anyRunOfSyntaxIsReadOrRefusedWithALine(@ForAll("tokens") List<String> tokens) {
    assertReadOrRefused(String.join("", tokens).getBytes(UTF_8));
  }

  @Property(seed = "1", tries = 1500)
  void anyDamageToAGoodConfigIsReadOrRefusedWithALine(@ForAll Random random) {
    StringBuilder text =
        new StringBuilder(random.nextBoolean() ? SAMPLE : SAMPLE.replace("\"", ""));
    for (int edits = 1 + random.nextInt(3); edits > 0; edits--) {
      int at = random.nextInt(text.length());
      text.replace(at, at + random.nextInt(4), TOKENS.get(random.nextInt(TOKENS.size())));
    }
    assertReadOrRefused(text.toString().getBytes(UTF_8));
  }

  @Property(seed = "1")
  void whatAYamlOrJsonLibraryWritesIsReadBackExactly(
      @ForAll("words") @Size(min = 1) List<String> words) throws IOException {
    List<String> command = Stream.concat(Stream.of("echo"), words.stream()).toList();
    Map<String, String> variables = Map.of("A", words.get(0));
    Object document = Map.of("tools", Map.of("t", Map.of("command", command, "env", variables)));
    List<String> texts = new ArrayList<>(List.of(new ObjectMapper().writeValueAsString(document)));
    for (FlowStyle style : List.of(FlowStyle.BLOCK, FlowStyle.FLOW)) {
      texts.add(
          new Dump(
                  DumpSettings.builder()
                      .setDefaultFlowStyle(style)
                      .setSchema(new CoreSchema())
                      .build())
              .dumpToString(document));
    }

    for (String text : texts) {
      Tool tool = Configs.parse(text).tool("t");
      assertThat(tool.command()).as(text).isEqualTo(command);
      assertThat(tool.variables()).as(text).isEqualTo(variables);
    }
  }

  @Provide
  Arbitrary<List<String>> tokens() {
    return Arbitraries.of(TOKENS).list().ofMaxSize(10);
  }

  @Provide
  Arbitrary<List<String>> words() {
    List<String> pieces = new ArrayList<>(TOKENS);
    pieces.removeAll(List.of("\u0085", "\u2028"));
    pieces.addAll(List.of("NO", "010", "1.10", "true", "é", "\r"));
    return Arbitraries.of(pieces)
        .list()
        .ofMaxSize(3)
        .map(parts -> String.join("", parts))
        .list()
        .ofMaxSize(5);
  }
}
