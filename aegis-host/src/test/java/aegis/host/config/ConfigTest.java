package aegis.host.config;

import static aegis.host.config.Configs.meaning;
import static aegis.host.config.Configs.parse;
import static aegis.host.config.Configs.toolWith;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import aegis.api.Label;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ConfigTest {
  private static final String EXAMPLE =
      """
      version: 1
      defaults:
        rung: process
        limits: {time: 60s, memory: 1GiB, processes: 256, output: 16MiB}
      rungs:
        container: {runtime: runc}
      tools:
        count:
          description: Zähle die Wörter 🙂
          command: [wc, -w]
        find:
          rung: [firecracker, gvisor]
          command: [grep, -rn, -e, "{pattern}", docs]
          parameters: {pattern: {type: string}}
          read: [docs]
        payroll:
          command: [python3, "-"]
          read: [salaries.csv]
          write: [out]
          env: {TZ: UTC}
          secrecy: [hr]
          limits: {time: 5m, cpus: 0.5, memory: none}
        tracker:
          rung: container
          image: node:20
          command: [node, server.js]
          env: {TOKEN: {from-env: TRACKER_TOKEN}}
          taints: [web]
      """;

  @Test
  void everyKeyReachesItsToolOverTheDefaults() {
    Config config = parse(EXAMPLE);

    assertThat(config.tools())
        .extracting(Tool::name)
        .containsExactly("count", "find", "payroll", "tracker");
    Tool count = config.tool("count");
    assertThat(count.description()).isEqualTo("Zähle die Wörter 🙂");
    assertThat(count.command()).containsExactly("wc", "-w");
    assertThat(count.rungs()).containsExactly("process");
    assertThat(count.limits()).hasToString("time 60s, memory 1GiB, processes 256, output 16MiB");
    assertThat(count.directory()).isEqualTo(Path.of("/project"));
    assertThat(count.source()).contains(Configs.FILE);
    Tool find = config.tool("find");
    assertThat(find.rungs()).containsExactly("firecracker", "gvisor");
    assertThat(find.parameters()).containsEntry("pattern", "{\"type\":\"string\"}");
    assertThat(find.readable()).containsExactly(Path.of("/project/docs"));
    assertThat(find.origin("read.0")).contains(Configs.FILE + ":15");
    Tool payroll = config.tool("payroll");
    assertThat(payroll.writable()).containsExactly(Path.of("/project/out"));
    assertThat(payroll.variables()).isEqualTo(Map.of("TZ", "UTC"));
    assertThat(payroll.label()).isEqualTo(Label.of(Set.of("hr"), Set.of("tool:payroll")));
    assertThat(payroll.limits())
        .hasToString("time 300s, memory none, processes 256, cpus 0.5, output 16MiB");
    Tool tracker = config.tool("tracker");
    assertThat(tracker.image()).contains("node:20");
    assertThat(tracker.options()).isEqualTo(Map.of("container", Map.of("runtime", "runc")));
    assertThat(tracker.hostVariables()).isEqualTo(Map.of("TOKEN", "TRACKER_TOKEN"));
    assertThat(tracker.label().taints()).containsExactly("tool:tracker", "web");
  }

  @ParameterizedTest
  @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE"})
  void aByteOrderMarkAndLineEndsChangeNothing(String charset) {
    for (String mark : List.of("", "\uFEFF")) {
      for (String end : List.of("\n", "\r\n", "\r")) {
        byte[] saved = (mark + EXAMPLE.replace("\n", end)).getBytes(Charset.forName(charset));

        Config config = Config.parse(Configs.FILE, saved);

        assertThat(meaning(config)).isEqualTo(meaning(parse(EXAMPLE)));
        assertThat(config.tool("find").origin("read")).contains(Configs.FILE + ":15");
      }
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"8080", "NO", "on", "010", "1.10", "0x1F", "1e3", "12:30", "2024-01-02"})
  void aValueIsTheTextThatWasWritten(String value) {
    assertThat(toolWith("env:\n  PORT: " + value).variables()).containsEntry("PORT", value);
  }

  @Test
  void theConfigsKeysAndRungNamesIgnoreCaseButVariablesDoNot() {
    Tool tool = toolWith("Rung: gVisor\nLIMITS: {Memory: 512M}\nenv: {a: 1, A: {FROM_ENV: b}}");

    assertThat(tool.rungs()).containsExactly("gvisor");
    assertThat(tool.limits().memory()).contains(512L << 20);
    assertThat(tool.variables()).containsOnlyKeys("a");
    assertThat(tool.hostVariables()).containsEntry("A", "b");
  }

  @Test
  void oneValueStandsForAListAndNothingForAnEmptyOne() {
    Tool tool = toolWith("read: docs\nwrite:\ntaints: null\nenv:\ndescription:");

    assertThat(tool.readable()).containsExactly(Path.of("/project/docs"));
    assertThat(tool.writable()).isEmpty();
    assertThat(tool.label().taints()).containsExactly("tool:t");
  }

  @Test
  void aTildeIsTheHomeInPathsAndTheProgramButNotInArguments() {
    Path home = Path.of(System.getenv().getOrDefault("HOME", System.getProperty("user.home")));
    Tool tool = parse("tools: {t: {command: [~/bin/x, ~/y], read: [~, ~/a, b/~]}}").tool("t");

    assertThat(tool.command()).containsExactly(home + "/bin/x", "~/y");
    assertThat(tool.readable()).containsExactly(home, home.resolve("a"), Path.of("/project/b/~"));
  }

  @Test
  void anchorsAndMergesShareSettingsAndOwnKeysWin() {
    Config config =
        parse(
            """
            ---
            x-base: &base {command: [wc], read: [shared]}
            tools:
              a: *base
              b: {read: [own], <<: *base}
            ...
            """);

    assertThat(config.tool("a").readable()).containsExactly(Path.of("/project/shared"));
    assertThat(config.tool("b").readable()).containsExactly(Path.of("/project/own"));
    assertThat(config.tool("b").command()).containsExactly("wc");
  }

  @Test
  void jsonMayHaveTabsCommentsAndTrailingCommasUnderAnyName() {
    String json = "// mine\n{\n\t\"tools\": {\"t\": {\"command\": [\"wc\", 1.10,],},},\n}";

    assertThat(Config.parse(Configs.JSON_FILE, json.getBytes(UTF_8)).tool("t").command())
        .containsExactly("wc", "1.10");
    assertThat(parse(json).tool("t").command()).containsExactly("wc", "1.10");
  }

  @Test
  void aSchemasValuesGetTypesUnlessItAsksForText() {
    Tool tool =
        toolWith(
            """
            parameters:
              n: {type: integer, maximum: 100, enum: [1, "2", NO, True, null]}
              python: {type: string, enum: [3.9, 3.10, true], default: 3.10, maxLength: 4}
            """);

    assertThat(tool.parameters().values())
        .containsExactly(
            "{\"type\":\"integer\",\"maximum\":100,\"enum\":[1,\"2\",\"NO\",true,null]}",
            "{\"type\":\"string\",\"enum\":[\"3.9\",\"3.10\",\"true\"],\"default\":\"3.10\",\"maxLength\":4}");
  }

  @Test
  void aCharacterOutsideTheBasicPlaneIsReadAtAnyOffset() {
    for (int padding = 960; padding < 1060; padding++) {
      String text = "x".repeat(padding) + "🙂";

      assertThat(toolWith("description: " + text).description()).isEqualTo(text);
    }
  }

  @Test
  void anUnknownToolGetsASuggestion() {
    assertThatThrownBy(() -> parse(EXAMPLE).tool("cuont"))
        .hasMessageEndingWith("has no tool \"cuont\". Did you mean \"count\"?");
  }
}
