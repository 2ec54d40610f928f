package aegis.e2e.gateway;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.TestCommand;
import aegis.e2e.fixture.UserWorkspace;
import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/**
 * The official conformance suite, run on a fixture server directly and then through the gateway.
 */
class OfficialSuiteIT {
  private static final String PASSED = "SUCCESS";

  private static Map<String, String> direct;

  @BeforeAll
  static void runDirectly() throws IOException {
    UserWorkspace here = GatewayFixtures.workspace();
    direct =
        run(
            here,
            here.command(
                GatewayFixtures.node(), GatewayFixtures.script("fixture").toString(), "http"));
    assertThat(direct.values()).filteredOn(PASSED::equals).hasSizeGreaterThan(170);
  }

  /** Returns how each check went, by its scenario and its id. */
  private static Map<String, String> run(UserWorkspace here, TestCommand server)
      throws IOException {
    try (HttpMcpServer listening = new HttpMcpServer(server)) {
      here.command(
              GatewayFixtures.node(), GatewayFixtures.script("conformance").toString(), "server")
          .with("--url", listening.url.toString(), "--suite", "all", "--output-dir", "results")
          .run();
    }
    Map<String, String> checks = new TreeMap<>();
    try (Stream<Path> folders = Files.list(here.path("results"))) {
      for (Path folder : folders.toList()) {
        String scenario =
            folder.getFileName().toString().replaceAll("^server-|-\\d{4}-\\d\\d-\\d\\dT.*", "");
        for (JsonNode check :
            ScriptedClient.json(Files.readString(folder.resolve("checks.json")))) {
          String verdict =
              (check.path("status").asText() + " " + check.path("errorMessage").asText()).strip();
          checks.merge(
              scenario + " " + check.path("id").asText(),
              verdict,
              (one, other) -> one.equals(PASSED) ? other : one);
        }
      }
    }
    return checks;
  }

  /** Returns the checks that pass directly, but not through a gateway that allows this much. */
  private static Map<String, String> lost(String allowed) throws IOException {
    UserWorkspace here = GatewayFixtures.workspace();
    GatewayFixtures.configure(
        here,
        "tools: {fixture: {mcp: [$fixture], read: [$NPM], prefix: '', allow: [" + allowed + "]}}");
    Map<String, String> through = run(here, GatewayFixtures.serve(here).with("--http", "0"));
    Map<String, String> lost = new TreeMap<>();
    direct.forEach(
        (check, verdict) -> {
          if (verdict.equals(PASSED) && !PASSED.equals(through.get(check))) {
            lost.put(check, through.getOrDefault(check, "not reached"));
          }
        });
    return lost;
  }

  @Test
  void withEveryRequestAllowedNoCheckIsLost() throws IOException {
    assertThat(lost("sampling, elicitation, roots")).isEmpty();
  }

  @Test
  void byDefaultExactlyTheListedScenariosAreRefused() throws IOException {
    Map<String, String> lost = lost("");

    assertThat(lost.keySet().stream().map(check -> check.split(" ", 2)[0]).distinct())
        .as("lost: %s", lost)
        .containsExactlyInAnyOrderElementsOf(
            GatewayManual.find("Conformance", "`([a-z0-9]+-[a-z0-9-]+)`"));
  }
}
