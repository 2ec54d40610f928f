package aegis.e2e;

import static aegis.e2e.fixture.Distribution.CHECKOUT;
import static aegis.e2e.fixture.Distribution.VERSION;
import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.Command;
import aegis.e2e.fixture.Distribution;
import aegis.e2e.fixture.Live;
import aegis.e2e.fixture.Result;
import aegis.e2e.fixture.Scratch;
import aegis.e2e.fixture.User;
import aegis.e2e.fixture.Workspace;
import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Map;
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
    project = Scratch.folder("template", User.BUILDER);
    Result bwrap =
        new Command(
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

    Path template = CHECKOUT.resolve("plugins/template");
    new Command(User.BUILDER, template, "cp", "-r", "pom.xml", "src", project.toString()).succeed();
    new Command(User.BUILDER, project, Live.program("mvn").toString(), "-B", "-ntp", "-q", "verify")
        .with("-Dmaven.repo.local=" + repository())
        .succeed();

    distribution = Distribution.unpack(User.BUILDER);
    String jar = "aegis-rung-bubblewrap-1.0.0.jar";
    Path installed =
        Files.copy(
            project.resolve("target/plugins").resolve(jar), distribution.plugins().resolve(jar));
    Files.setPosixFilePermissions(installed, PosixFilePermissions.fromString("rw-r--r--"));
  }

  /** Returns a Maven repository with this build's artifacts, and links to the user's other ones. */
  private static Path repository() throws IOException {
    Path repository = Scratch.folder("repository", User.BUILDER);
    try (DirectoryStream<Path> groups =
        Files.newDirectoryStream(Path.of(System.getProperty("localRepository")))) {
      for (Path group : groups) {
        if (!group.endsWith("dev")) {
          Files.createSymbolicLink(repository.resolve(group.getFileName()), group);
        }
      }
    }
    Map<String, String> modules =
        Map.of(
            "aegis-parent",
            ".",
            "aegis-api",
            "aegis-api",
            "aegis-host",
            "aegis-host",
            "aegis-conformance",
            "plugins/conformance");
    for (String artifact : modules.keySet()) {
      Path module = CHECKOUT.resolve(modules.get(artifact));
      Path folder =
          Files.createDirectories(repository.resolve("dev/aegis/" + artifact + "/" + VERSION));
      String name = artifact + "-" + VERSION;
      Files.copy(module.resolve("pom.xml"), folder.resolve(name + ".pom"));
      if (!artifact.equals("aegis-parent")) {
        Files.copy(module.resolve("target/" + name + ".jar"), folder.resolve(name + ".jar"));
      }
    }
    return repository;
  }

  private static Workspace configured(User user, String option) throws IOException {
    Workspace here = Workspace.of(user).using(distribution);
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
    Result result = configured(User.BUILDER, "progam").aegis("check").run().assertStatus(1);

    assertThat(result.stdout() + result.stderr())
        .contains("aegis.yaml:3", "Did you mean \"program\"?");
  }

  @Test
  void aConfiguredToolRunsOnIt() throws IOException {
    Workspace here = configured(User.BUILDER, "program");
    here.aegis("check").succeed();

    JsonNode call = here.aegis("call", "count", "--json").succeed().json();

    assertThat(call.path("stdout").asText()).isEqualTo("3 notes.txt\n");
    assertThat(call.path("provenance").asText()).isEqualTo("isolated-bubblewrap");
  }

  /** The template's own build has run the kit as the builder, so this takes the other user. */
  @Test
  void itPassesAegisConform() throws IOException {
    User user = User.leastPrivileged();

    Result result = Workspace.of(user).using(distribution).aegis("conform", "bubblewrap").succeed();

    assertThat(result.stdout()).containsPattern("[1-9]\\d+ passed");
  }
}
