package aegis.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.CommandResult;
import aegis.e2e.fixture.Distribution;
import aegis.e2e.fixture.User;
import aegis.e2e.fixture.UserWorkspace;
import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** {@code aegis demo}. */
class DemoIT {
  @ParameterizedTest
  @MethodSource("aegis.e2e.fixture.User#all")
  void theBareToolReachesEveryCanaryAndEachRungDeniesThem(User user) throws IOException {
    // With a copy of its own, this runs every rung from a path that has a space.
    UserWorkspace here = UserWorkspace.of(user).require("process").using(Distribution.unpack(user));
    String ladder = here.aegis("demo").succeed().stdout();
    assertThat(ladder).containsPattern("\\(unconfined\\) +5 .* ms +REACHED +REACHED +REACHED");
    for (JsonNode rung : here.reports()) {
      String name = rung.path("name").asText();
      if (rung.path("available").asBoolean()) {
        assertThat(ladder)
            .containsPattern(
                "\n%s +5 +isolated-%1$s +[\\d.]+ ms( +denied){3}( +severed){2}\n".formatted(name));
      } else {
        assertThat(ladder).contains(name + ": not usable", rung.path("fix").asText());
      }
      assertThat(ladder).contains(rung.path("mechanism").asText(), rung.path("assurance").asText());
    }
  }

  @Test
  void aRungThatLeaksFailsTheDemo() throws IOException {
    UserWorkspace here = UserWorkspace.of(User.BUILDER);
    PluginJars.withRung(here.mkdir("plugins").resolve("leaky.jar"), NoConfinementRung.class);
    CommandResult result = here.aegis("demo").env("AEGIS_PLUGINS", "plugins").run().assertStatus(1);
    assertThat(result.stdout())
        .containsPattern("\nleaky +5 .* ms( +REACHED){3}( +severed){2}")
        .doesNotContain("denied all three");
    assertThat(result.stderr()).contains("aegis: leaky: the canary file was REACHED");
  }

  @Test
  void aRungForAMachineWithNoBuildOfTheToolIsPassedOverWithTheFix() throws IOException {
    Distribution own = Distribution.unpack(User.BUILDER);
    PluginJars.withRung(own.plugins().resolve("leaky.jar"), NoConfinementRung.class);
    UserWorkspace here = UserWorkspace.of(User.BUILDER).require("process").using(own);
    assertThat(here.aegis("demo").env("AEGIS_TEST_MACHINE", "riscv64").succeed().stdout())
        .contains("leaky: not shown", "riscv64-linux-gnu-gcc")
        .doesNotContainPattern("\nleaky +5");
  }

  @Test
  void withNoRungTheDemoFailsAndSaysWhereOneBelongs() throws IOException {
    UserWorkspace here = UserWorkspace.of(User.BUILDER);
    CommandResult result =
        here.aegis("demo").env("AEGIS_PLUGINS", here.mkdir("none")).run().assertStatus(1);
    assertThat(result.stderr()).contains("no rung is installed", here.path("none").toString());
  }
}
