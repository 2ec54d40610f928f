package aegis.host.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import aegis.spi.Feature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.networknt.schema.Schema;
import com.networknt.schema.SchemaRegistry;
import com.networknt.schema.SpecificationVersion;
import java.io.File;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.snakeyaml.engine.v2.api.Load;
import org.snakeyaml.engine.v2.api.LoadSettings;
import org.snakeyaml.engine.v2.schema.CoreSchema;

/** The published schema and the reader agree, and a config of version 1 keeps its meaning. */
class SchemaTest {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final Path STORED = Path.of("src/test/resources/stored");

  /** The stored sample is release 0.1.0's, which lacked these. */
  private static final Set<String> LATER_KEYS =
      Set.of(
          "require",
          "args",
          "hide",
          "home",
          "cwd",
          "allow-trace",
          "workspace",
          "stage",
          "publish",
          "tty",
          "only",
          "deny",
          "approve",
          "url",
          "headers");

  private static JsonNode published;
  private static Schema schema;

  @BeforeAll
  static void readSchema() throws IOException {
    published = JSON.readTree(new File("../docs/aegis.schema.json"));
    schema = SchemaRegistry.withDefaultDialect(SpecificationVersion.DRAFT_7).getSchema(published);
  }

  private static List<?> faults(String yaml) {
    Object document =
        new Load(LoadSettings.builder().setSchema(new CoreSchema()).build()).loadFromString(yaml);
    return schema.validate(JSON.<JsonNode>valueToTree(document));
  }

  private static Set<String> keysAt(String pointer) {
    return published
        .at(pointer + "/properties")
        .propertyStream()
        .map(Map.Entry::getKey)
        .collect(Collectors.toSet());
  }

  @Test
  void theSchemaHasExactlyTheReadersKeys() {
    assertThat(keysAt("")).isEqualTo(Config.KEYS);
    assertThat(keysAt("/properties/defaults")).isEqualTo(ToolReader.DEFAULT_KEYS);
    assertThat(keysAt("/definitions/tool")).isEqualTo(ToolReader.TOOL_KEYS);
    assertThat(keysAt("/definitions/secret")).isEqualTo(SecretReader.KEYS);
    assertThat(keysAt("/definitions/user")).isEqualTo(User.KEYS);
    assertThat(keysAt("/definitions/limits")).isEqualTo(ToolReader.LIMIT_KEYS);
    assertThat(published.at("/definitions/command/anyOf/1/propertyNames/enum"))
        .map(JsonNode::asText)
        .hasSameElementsAs(CpuArchitectures.KNOWN);
    assertThat(published.at("/definitions/feature/enum"))
        .map(JsonNode::asText)
        .hasSameElementsAs(Feature.all().stream().map(Feature::name).toList());
  }

  @Test
  void theSampleOfVersionOneUsesEveryKeyAndKeepsItsMeaning() throws IOException {
    String sample = Files.readString(STORED.resolve("config-1.yaml"));

    assertThat(ToolReader.TOOL_KEYS)
        .allMatch(key -> sample.contains(" " + key + ":") || LATER_KEYS.contains(key));
    assertThat(faults(sample)).isEmpty();
    assertThat(Configs.meaning(Configs.parse(sample)))
        .isEqualTo(Files.readString(STORED.resolve("config-1.txt")).strip());
  }

  @Test
  void bothAcceptEveryConfigInTheManual() throws IOException {
    List<String> examples = new ArrayList<>();
    try (DirectoryStream<Path> pages = Files.newDirectoryStream(Path.of("../docs"), "*.md")) {
      for (Path page : pages) {
        Pattern.compile("(?ms)^```yaml\n(.*?)^```")
            .matcher(Files.readString(page))
            .results()
            .map(block -> block.group(1))
            .filter(text -> text.contains("tools:"))
            .forEach(examples::add);
      }
    }

    assertThat(examples)
        .hasSizeGreaterThan(5)
        .allSatisfy(
            example -> {
              assertThat(Configs.parse(example).tools()).isNotEmpty();
              assertThat(faults(example)).isEmpty();
            });
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "read: [a]",
        "command: []",
        "command: wc -w",
        "command: {sparc: [wc]}",
        "command: wc, mcp: wc",
        "command: wc, raed: [a]",
        "command: wc, read: [[a]]",
        "command: wc, rung: []",
        "command: wc, require: [file-lock]",
        "command: wc, prefix: a",
        "command: wc, warm: -1",
        "command: wc, warm: 1025",
        "command: wc, env: [A]",
        "command: wc, env: {A: null}",
        "command: wc, env: {A: {}}",
        "command: wc, limits: {time: 5}",
        "command: wc, limits: {cpus: 0}",
        "command: wc, limits: {disk: 1G}",
        "command: wc, workspace: true",
        "workspace: false",
        "workspace: true, publish: ['0.0.0.0:80:80']",
        "mcp: wc, stage: [a]",
        "command: wc, parameters: {input: {}}",
        "command: wc, network: [example.com]",
        "command: wc, network: 'https://example.com:443'",
        "command: wc, secrets: {A: value}",
        "command: wc, secrets: {A: {from-env: B}}",
        "command: wc, secrets: {A: {from-env: $B, hosts: a.com}}",
        "command: wc, secrets: {A: {from-env: B, from-file: c, hosts: a.com}}",
        "mcp: wc, allow: [everything]",
        "command: wc, only: [a]",
        "command: wc, args: [a]",
        "command: wc, approve: [a]",
        "mcp: wc, headers: {A: b}",
        "url: 'ftp://a.com'",
        "url: 'https://a.com', read: [a]",
        "url: 'https://a.com', mcp: wc",
        "mcp: wc, prefix: 'a b'"
      })
  void bothRefuse(String settings) {
    String config = "tools: {t: {" + settings + "}}";

    assertThatThrownBy(() -> Configs.parse(config)).isInstanceOf(ConfigException.class);
    assertThat(faults(config)).isNotEmpty();
  }
}
