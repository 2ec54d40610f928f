package aegis.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.CommandResult;
import aegis.e2e.fixture.Distribution;
import aegis.e2e.fixture.User;
import aegis.e2e.fixture.UserWorkspace;
import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The plugin folder decides which rungs there are. */
class PluginsIT {
  private UserWorkspace here;
  private Distribution own;

  @BeforeEach
  void unpack() throws IOException {
    own = Distribution.unpack(User.BUILDER);
    here = UserWorkspace.of(User.BUILDER).require("process").using(own);
  }

  private CommandResult echo() throws IOException {
    return here.aegis("run", "--", "echo", "ran").run();
  }

  private JsonNode doctor() throws IOException {
    return here.aegis("doctor", "--json").succeed().json();
  }

  @Test
  void doctorListsEveryShippedRungAndRejectsNoJar() throws IOException {
    JsonNode doctor = doctor();
    assertThat(doctor.path("rungs").findValuesAsText("name"))
        .contains("process", "process-landlock", "container", "gvisor");
    assertThat(doctor.path("rungs"))
        .allSatisfy(
            rung -> {
              assertThat(rung.fieldNames()).toIterable().contains("available", "reason", "fix");
              assertThat(rung.path("assurance").asText()).isNotBlank().isNotEqualTo("none claimed");
            });
    String text = here.aegis("doctor").succeed().stdout();
    for (JsonNode rung : doctor.path("rungs")) {
      assertThat(text)
          .containsSubsequence(
              "\n" + rung.path("name").asText() + ": ",
              rung.path("mechanism").asText(),
              rung.path("assurance").asText());
    }
    assertThat(doctor.path("rejected")).hasToString("[]");
  }

  @Test
  void removingARungsJarRemovesTheRungAndPuttingItBackRestoresIt() throws IOException {
    Path aside = Files.move(own.jar("rung-process"), here.path("aside.jar"));
    CommandResult refused = echo();
    refused.assertComplained(125, "rung \"process\" is not installed", "choose from: container");
    assertThat(refused.stderr()).doesNotContain("remote-mcp");
    here.aegis("conform", "process").run().assertComplained(1, "rung \"process\" is not installed");
    assertThat(doctor().path("rungs").findValuesAsText("name")).doesNotContain("process");

    Files.move(aside, own.jar("rung-process"));
    echo().assertPrinted("ran\n");
  }

  @Test
  void brokenJarsAreListedWithTheirReasonsAndCostNoRung() throws IOException {
    Files.createFile(own.plugins().resolve("empty.jar"));
    Files.write(
        own.plugins().resolve("cut.jar"),
        Arrays.copyOf(Files.readAllBytes(own.jar("rung-process")), 900));
    PluginJars.withAttribute(own.plugins().resolve("newer.jar"), "Plugin-Requires", ">=99.0.0");
    PluginJars.withAttribute(own.plugins().resolve("orphan.jar"), "Plugin-Dependencies", "gone");

    Map<String, String> reasons = new HashMap<>();
    for (JsonNode jar : doctor().path("rejected")) {
      reasons.put(
          Path.of(jar.path("file").asText()).getFileName().toString(), jar.path("reason").asText());
    }
    assertThat(reasons).containsOnlyKeys("empty.jar", "cut.jar", "newer.jar", "orphan.jar");
    assertThat(reasons.get("newer.jar")).contains("99.0.0", Distribution.VERSION);
    assertThat(reasons.get("orphan.jar")).contains("gone");
    assertThat(here.aegis("doctor").succeed().stdout())
        .contains(reasons.keySet())
        .contains(reasons.values());
    echo().assertPrinted("ran\n");
  }

  @Test
  void conformFailsALeakyRungInTheChecksThatWereAskedFor() throws IOException {
    PluginJars.withRung(own.plugins().resolve("leaky.jar"), NoConfinementRung.class);
    JsonNode leaky =
        here.aegis("conform", "leaky", "--json", "--only", "Environment:")
            .run()
            .assertStatus(1)
            .json();
    assertThat(leaky.path("failed").asInt()).isPositive();
    assertThat(leaky.findValuesAsText("group")).containsOnly("environment");
    here.aegis("conform", "process", "--only", "environment:").succeed();
    here.aegis("conform", "process", "--only", "nonsense")
        .run()
        .assertComplained(1, "nonsense", "lifetime");
  }

  @Test
  void twoJarsThatClaimOneRungAreBothNamed() throws IOException {
    Files.copy(own.jar("rung-process"), own.plugins().resolve("twin.jar"));
    echo().assertComplained(125, "twin.jar", own.jar("rung-process").getFileName().toString());
  }

  @Test
  void anUnusableRungIsShownWithItsFixAndPassedOverOnlyIfAnotherIsListed() throws IOException {
    PluginJars.withRung(own.plugins().resolve("leaky.jar"), NoConfinementRung.class);
    for (String command : List.of("doctor", "demo")) {
      assertThat(here.aegis(command).env("AEGIS_TEST_ABSENT", 1).succeed().stdout())
          .containsSubsequence(
              "leaky: not usable", "it was told to be absent", "Unset the variable");
    }
    here.aegis("run", "--rung", "leaky", "true")
        .env("AEGIS_TEST_ABSENT", 1)
        .run()
        .assertComplained(125, "\"leaky\" is not usable", "Unset the variable");
    CommandResult second =
        here.aegis("run", "--json", "--rung", "leaky,process", "true")
            .env("AEGIS_TEST_ABSENT", 1)
            .succeed();
    assertThat(second.json().path("provenance").asText()).isEqualTo("isolated-process");
  }
}
