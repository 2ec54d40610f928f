package aegis.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.CommandResult;
import aegis.e2e.fixture.OnEachRung;
import aegis.e2e.fixture.Rungs;
import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** {@code call} and {@code check}, with one config in which only the rung's name changes. */
@Rungs(
    value = "process",
    once = {"container", "gvisor"})
class ConfiguredToolsIT extends OnEachRung {
  @BeforeEach
  void writeConfig() throws IOException {
    here.write("docs/a.txt", "two words\nother\n");
    here.write(
        "aegis.yaml",
        """
        version: 1
        defaults: {rung: %s}
        tools:
          count: {command: [wc, -w], secrecy: [hr], env: {TOKEN: hunter2}}
          find:
            command: [grep, -rn, -e, "{pattern}", docs]
            parameters: {pattern: {type: string}}
            read: [docs]
          flood: {command: [cat, /dev/zero]}
        """
            .formatted(rung));
  }

  @Test
  void aCallIsLabelledAsConfigured() throws IOException {
    JsonNode json = here.aegis("call", "count", "--json").input("a b c").succeed().json();
    assertThat(json.path("stdout").asText()).isEqualTo("3\n");
    assertThat(json.path("label"))
        .hasToString("{\"secrecy\":[\"hr\"],\"taints\":[\"tool:count\"]}");
    assertThat(json.path("provenance").asText()).isEqualTo("isolated-" + rung);
  }

  @Test
  void pathsStartAtTheConfigAndAnArgumentStaysOneWord() throws IOException {
    here.shell("cd docs && \"$AEGIS\" call find --config ../aegis.yaml --arg 'pattern=two words'")
        .run()
        .assertPrinted("docs/a.txt:1:two words\n");
  }

  @Test
  void aStreamedCallHasTheDefaultOutputLimit() throws IOException {
    CommandResult result = here.shell("\"$AEGIS\" call flood | wc -c").run().assertStatus(124);
    assertThat(result.stdout()).isEqualTo((16 << 20) + "\n");
    assertThat(result.stderr()).startsWith("aegis: ").contains("output limit");
  }

  @Test
  void aMissingArgumentIsRefused() throws IOException {
    here.aegis("call", "find").run().assertComplained(125, "\"pattern\" is missing");
  }

  @Test
  void checkPrintsEachToolsRungAndAuthorityButNoValue() throws IOException {
    assertThat(here.aegis("check").succeed().stdout())
        .containsSubsequence(
            "count\n",
            "isolated-" + rung,
            "TOKEN",
            "time 60s",
            "hr",
            "find\n",
            "pattern",
            here.path("docs").toString())
        .doesNotContain("hunter2");
  }
}
