package aegis.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.CommandResult;
import aegis.e2e.fixture.LongTest;
import aegis.e2e.fixture.NewerJava;
import aegis.e2e.fixture.RunningCommand;
import aegis.e2e.fixture.ShippedExample;
import aegis.e2e.fixture.TestCommand;
import aegis.e2e.fixture.User;
import aegis.e2e.fixture.UserWorkspace;
import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** The Spring AI example, run from its fat jar against a scripted model. */
@LongTest
class SpringBootExampleIT {
  private static final Path OWN_JAVA = Path.of(System.getProperty("java.home"));
  private static final String SCRIPT = "cat src/seen.txt; test -e private.txt || echo unseen";
  private static final String ANSWER = "seen\nunseen\n\n";

  private static ShippedExample example;
  private static ScriptedOpenAi model;

  @BeforeAll
  static void build() throws IOException {
    model = new ScriptedOpenAi();
    example = IntegrationsIT.example("spring-boot");
    example.maven("package").succeed();
  }

  @AfterAll
  static void stopModel() {
    model.close();
  }

  /** Takes lines to add to the example's tool. */
  private static TestCommand application(UserWorkspace here, Path java, String settings)
      throws IOException {
    here.write("private.txt", "private\n");
    here.write("src/seen.txt", "seen\n");
    here.write(
        "aegis.yaml",
        Files.readString(example.folder().resolve("aegis.yaml")) + settings.indent(4));
    Path jar = example.folder().resolve("target/confined-boot-1.0.0.jar");
    return here.command(java + "/bin/java", "-XX:TieredStopAtLevel=1", "-jar", jar.toString())
        .with(
            "--spring.ai.openai.base-url=" + model.url(),
            "--spring.ai.openai.api-key=none",
            SCRIPT);
  }

  @Test
  void theRungInsideTheJarConfinesTheModelsScript() throws IOException {
    UserWorkspace here = UserWorkspace.of(User.BUILDER).require("process");

    application(here, OWN_JAVA, "").run().assertPrinted(ANSWER);
  }

  @Test
  void itDoesSoOnANewerJavaWithNoWarning() throws IOException {
    UserWorkspace here = UserWorkspace.of(User.leastPrivileged()).require("process");

    application(here, NewerJava.home(), "").run().assertPrinted(ANSWER);
  }

  @Test
  void aMissingRungStopsTheStartAndAPluginFolderBringsIt() throws IOException {
    UserWorkspace here = UserWorkspace.of(User.BUILDER).require("container");

    CommandResult without = application(here, OWN_JAVA, "rung: container").run().assertStatus(1);
    assertThat(without.stdout())
        .contains("FAILED TO START", "\"container\" is not installed", "dependencies");

    application(here, OWN_JAVA, "rung: container")
        .env("AEGIS_PLUGINS", here.distribution().plugins())
        .run()
        .assertPrinted(ANSWER);
  }

  @Test
  void theOperatorsCommandsApproveACallAndRevokeTheTool() throws IOException {
    UserWorkspace here = UserWorkspace.of(User.leastPrivileged()).require("process").withOwnState();

    try (RunningCommand running =
        application(here, OWN_JAVA, "approve: true").with("echo second", "echo third").start()) {
      running.awaitOutput("waits for approval");
      JsonNode status = here.aegis("ps", "--json").succeed().json();
      assertThat(status.path("conversations").findValuesAsText("name")).contains("chat-default");
      here.aegis("approvals", "allow", status.at("/approvals/0/id").asText()).succeed();
      running.awaitOutput(ANSWER);
      here.aegis("revoke", "shell").succeed();

      assertThat(running.await().assertStatus(0).stdout())
          .contains("I have no shell")
          .doesNotContain("second", "third");
    }
  }
}
