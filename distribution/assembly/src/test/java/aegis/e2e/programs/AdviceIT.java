package aegis.e2e.programs;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.CommandResult;
import aegis.e2e.fixture.Live;
import aegis.e2e.fixture.User;
import aegis.e2e.fixture.UserWorkspace;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** When an ordinary program fails in a sandbox, Aegis names the cause and the fix. */
class AdviceIT {
  private UserWorkspace here;

  @BeforeEach
  void enterWorkspace() throws IOException {
    here = UserWorkspace.of(User.leastPrivileged()).require("process");
  }

  @Test
  void aFailedRunPointsToLearnInOneLine() throws IOException {
    assertThat(here.aegis("run", "--", "false").run().assertStatus(1).stderr())
        .hasLineCount(1)
        .contains("aegis learn");
  }

  @Test
  void anEditInPlaceGetsTheGrantThatItNeeds() throws IOException {
    here.write("notes.txt", "a\n");
    CommandResult failed =
        here.aegis("run", "--write", "notes.txt", "--", "sed", "-i", "s/a/b/", "notes.txt").run();
    assertThat(failed.stderr()).contains("add --write " + here.folder() + "\n");
    here.aegis("run", "--write", ".", "--", "sed", "-i", "s/a/b/", "notes.txt").succeed();
    assertThat(here.path("notes.txt")).hasContent("b");
  }

  @Test
  void cargoFromRustupGetsBothOfItsFolders() throws IOException {
    Path rustup = here.write("home/.cargo/bin/rustup", "#!/bin/sh\nexec cat ~/.rustup/version\n");
    here.write("home/.rustup/version", "1.0\n");
    Files.createSymbolicLink(rustup.resolveSibling("cargo"), Path.of("rustup"));
    String start = "PATH=~/.cargo/bin:$PATH; \"$AEGIS\" run ";
    String grants = "--read %s/.cargo --read %<s/.rustup".formatted(here.path("home"));

    assertThat(
            here.shell(start + "-- cargo --no-such-flag")
                .env("HOME", here.path("home"))
                .run()
                .stderr())
        .contains(grants);
    here.shell(start + grants + " -- cargo")
        .env("HOME", here.path("home"))
        .run()
        .assertPrinted("1.0\n");
  }

  @Test
  void aegisInsideAegisSaysSo() throws IOException {
    Path home = here.distribution().home();
    CommandResult result =
        here.aegis("run", "--read", home.toString(), "--", home + "/bin/aegis", "run", "--", "true")
            .run();
    assertThat(result.assertStatus(125).stderr())
        .contains("inside one of its own sandboxes")
        .doesNotContain("--security-opt");
  }

  @Test
  void checkGivesTheLineThatProtectsARepositorysHooks() throws IOException {
    Live.program("git");
    here.command("git", "init", "-q").succeed();
    String tool = "tools:\n  plant:\n    command: [touch, .git/hooks/pre-commit]\n    write: [.]\n";
    here.write("aegis.yaml", tool);
    String line = "read: [.git/hooks, .git/config]";
    assertThat(here.aegis("check").succeed().stderr()).contains("later run unconfined", line);
    here.aegis("call", "plant").succeed();

    here.write("aegis.yaml", tool + "    " + line + "\n");

    assertThat(here.aegis("check").succeed().stderr()).isEmpty();
    here.aegis("call", "plant").run().assertStatus(1);
  }

  @Test
  void checkShowsTheNewGrantsAndThatSecretsAreForHttp() throws IOException {
    here.write("project/.env", "text");
    here.mkdir("home");
    here.write(
        "aegis.yaml",
        """
        tools:
          query:
            command: ["true"]
            read: [project]
            hide: project/.env
            home: home
            cwd: project
            allow-trace: true
            network: [db.example.com:5432]
            secrets: {PGPASSWORD: {from-env: PASSWORD, hosts: [db.example.com]}}
        """);
    assertThat(here.aegis("check").env("PASSWORD", "a-long-password").succeed().stdout())
        .containsPattern(
            "hide +/.*/project/.env\n +home +/.*/home\n +cwd +/.*/project\n +allow-trace +true")
        .contains("secrets work for HTTP only", "PostgreSQL");
  }

  @ParameterizedTest
  @CsvSource({"--hide, Name what to hide", "--home, write --home .", "--cwd, write --cwd ."})
  void anEmptyPathIsRefusedWithTheFix(String flag, String fix) throws IOException {
    here.aegis("run", flag, "", "--", "echo", "ran").run().assertComplained(125, "empty path", fix);
  }
}
