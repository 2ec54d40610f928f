package aegis.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.CommandResult;
import aegis.e2e.fixture.Distribution;
import aegis.e2e.fixture.Live;
import aegis.e2e.fixture.MavenProjectCopy;
import aegis.e2e.fixture.TestCommand;
import aegis.e2e.fixture.User;
import aegis.e2e.fixture.UserWorkspace;
import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** A stranger's way to a rung: copy the template, build it apart, and drop its jar in. */
class TemplateIT {
  private static final String CONFIG =
      """
      version: 1
      rungs:
        bubblewrap: {%s: bwrap}
      tools:
        count: {rung: bubblewrap, command: [wc, -w, notes.txt], read: [notes.txt]}
      """;

  private static Path project;
  private static Distribution distribution;

  @BeforeAll
  static void buildAndInstall() throws IOException {
    MavenProjectCopy template = MavenProjectCopy.copyOf("plugins/template");
    project = template.folder();
    CommandResult bwrap =
        new TestCommand(
                User.BUILDER,
                project,
                "bwrap",
                "--unshare-user",
                "--disable-userns",
                "--ro-bind",
                "/",
                "/",
                "true")
            .run();
    Live.require(bwrap.status() == 0, "bubblewrap does not work here: " + bwrap.stderr());

    template.maven("verify").succeed();
    distribution = Distribution.unpack(User.BUILDER);
    String jar = "aegis-rung-bubblewrap-1.0.0.jar";
    Path installed =
        Files.copy(
            project.resolve("target/plugins").resolve(jar), distribution.plugins().resolve(jar));
    Files.setPosixFilePermissions(installed, PosixFilePermissions.fromString("rw-r--r--"));
  }

  private static UserWorkspace configured(User user, String option) throws IOException {
    UserWorkspace here = UserWorkspace.of(user).using(distribution);
    here.write("notes.txt", "one two three\n");
    here.write("aegis.yaml", CONFIG.formatted(option));
    return here;
  }

  @Test
  void itsOwnBuildRunsTheKitUnderJunit() throws IOException {
    assertThat(project.resolve("target/failsafe-reports/aegis.template.BubblewrapIT.txt"))
        .content()
        .containsPattern("Tests run: [1-9]\\d+, Failures: 0, Errors: 0");
  }

  @Test
  void checkCatchesAMisspeltOption() throws IOException {
    CommandResult result = configured(User.BUILDER, "progam").aegis("check").run().assertStatus(1);

    assertThat(result.stdout() + result.stderr())
        .contains("aegis.yaml:3", "Did you mean \"program\"?");
  }

  @Test
  void aConfiguredToolRunsOnIt() throws IOException {
    UserWorkspace here = configured(User.BUILDER, "program");
    here.aegis("check").succeed();

    JsonNode call = here.aegis("call", "count", "--json").succeed().json();

    assertThat(call.path("stdout").asText()).isEqualTo("3 notes.txt\n");
    assertThat(call.path("provenance").asText()).isEqualTo("isolated-bubblewrap");
  }

  /** The template's own build has run the kit as the builder, so this takes the other user. */
  @Test
  void itPassesAegisConform() throws IOException {
    User user = User.leastPrivileged();

    CommandResult result =
        UserWorkspace.of(user).using(distribution).aegis("conform", "bubblewrap").succeed();

    assertThat(result.stdout()).containsPattern("[1-9]\\d+ passed");
  }
}
