package aegis.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.CommandResult;
import aegis.e2e.fixture.Live;
import aegis.e2e.fixture.ManualPages;
import aegis.e2e.fixture.ShippedExample;
import aegis.e2e.fixture.TestCommand;
import aegis.e2e.fixture.User;
import aegis.e2e.fixture.UserWorkspace;
import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** A stranger's way to a rung, with only the tarball and the manual. */
class TemplateIT {
  private static final String CONFIG =
      """
      version: 1
      rungs:
        bubblewrap: {%s: bwrap}
      tools:
        count: {rung: bubblewrap, command: [wc, -w, notes.txt], read: [notes.txt]}
      """;

  private static final String BECOME_UNSHARE =
      """
      rm -r target src/main/java/aegis/template/BubblewrapRung.java &&
      cat >src/main/java/aegis/template/UnshareRung.java &&
      sed -i 's/BubblewrapRung/UnshareRung/; s/aegis-rung-bubblewrap/aegis-rung-unshare/' \
        pom.xml src/main/java/module-info.java
      """;

  private static ShippedExample template;
  private static String kitReport;

  @BeforeAll
  static void buildAndInstallTheTemplateAndTheManualsRung() throws IOException {
    UserWorkspace.of(User.BUILDER).require("process");
    Live.program("bwrap");
    template = ShippedExample.copyOf("template");
    template.maven("verify").succeed();
    template.install("aegis-rung-bubblewrap");
    kitReport =
        Files.readString(
            template
                .folder()
                .resolve("target/failsafe-reports/TEST-aegis.template.BubblewrapIT.xml"));

    new TestCommand(User.BUILDER, template.folder(), "sh", "-c", BECOME_UNSHARE)
        .input(ManualPages.blocks("rung-toolkit.md", "java").get(0))
        .succeed();
    template.maven("package", "-Dmaven.test.skip").succeed();
    template.install("aegis-rung-unshare");
  }

  private static UserWorkspace configured(String option) throws IOException {
    UserWorkspace here = template.workspace(User.leastPrivileged());
    here.write("notes.txt", "one two three\n");
    here.write("aegis.yaml", CONFIG.formatted(option));
    return here;
  }

  @Test
  void itHasAtMost150LinesOfJava() throws IOException {
    int lines = 0;
    try (Stream<Path> files =
        Files.walk(template.distribution().home().resolve("examples/template"))) {
      for (Path file : files.filter(path -> path.toString().endsWith(".java")).toList()) {
        lines += Files.readAllLines(file).size();
      }
    }
    assertThat(lines).isBetween(1, 150);
  }

  @Test
  void itsOwnBuildRunsTheKitWithNetworkSecretsAndLimits() {
    assertThat(kitReport)
        .containsPattern(
            "<testsuite [^>]* tests=\"\\d{2,}\" errors=\"0\" skipped=\"\\d\" failures=\"0\"")
        .doesNotContain("not offer network", "not offer memory-limit", "secrets need the plugin");
  }

  @Test
  void withoutAegisInAegisHomeItsBuildSaysWhatToSet() throws IOException {
    CommandResult result = template.maven("compile").env("AEGIS_HOME", template.folder()).run();

    assertThat(result.assertStatus(1).stdout()).contains("Set AEGIS_HOME to the folder");
  }

  @Test
  void checkCatchesAMisspeltOption() throws IOException {
    CommandResult result = configured("progam").aegis("check").run().assertStatus(1);

    assertThat(result.stdout() + result.stderr())
        .contains("aegis.yaml:3", "Did you mean \"program\"?");
  }

  @Test
  void aConfiguredToolRunsOnIt() throws IOException {
    JsonNode call = configured("program").aegis("call", "count", "--json").succeed().json();

    assertThat(call.path("stdout").asText()).isEqualTo("3 notes.txt\n");
    assertThat(call.path("provenance").asText()).isEqualTo("isolated-bubblewrap");
  }

  /** The template's own build has run the kit as the builder, so this takes the other user. */
  @Test
  void theManualsRungPassesTheKitWithNetworkAndLimits() throws IOException {
    UserWorkspace here = template.workspace(User.leastPrivileged());

    List<JsonNode> passed =
        ConformIT.assertNoneFailed(
            here.aegis("conform", "unshare", "--json", "--calls", "16").run());

    assertThat(passed)
        .extracting(check -> check.path("name").asText())
        .anyMatch(name -> name.contains("granted endpoint carries"))
        .anyMatch(name -> name.contains("secret"))
        .anyMatch(name -> name.contains("is ended at 256 MiB"));
  }

  @Test
  void aWorkspaceOnTheManualsRungStagesItsWrites() throws IOException {
    UserWorkspace here = template.workspace(User.leastPrivileged()).withOwnState();
    Path project = here.mkdir("project");
    try {
      here.aegis("workspace", "create", "w", "--rung", "unshare", "--stage", "project").succeed();
      here.aegis("workspace", "exec", "w", "--", "touch", "project/new").succeed();
      assertThat(project).isEmptyDirectory();

      here.aegis("workspace", "apply", "w").succeed();
      assertThat(project.resolve("new")).exists();
    } finally {
      here.aegis("daemon", "stop").run();
    }
  }
}
