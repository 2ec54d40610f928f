package aegis.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.CommandResult;
import aegis.e2e.fixture.Distribution;
import aegis.e2e.fixture.Live;
import aegis.e2e.fixture.OnEachRung;
import aegis.e2e.fixture.Rungs;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What {@code aegis run} gives a tool, and what it reports. */
@Rungs(
    value = "process",
    once = {"process-landlock", "gvisor"},
    onceInAll = "container")
class RunIT extends OnEachRung {
  @Test
  void bytesAndStatusComeThroughUnchanged() throws IOException {
    CommandResult result =
        run("--", "sh", "-c", "printf 'x\\r\\n\\n\\ny'; printf oops >&2; exit 7")
            .run()
            .assertStatus(7);
    assertThat(result.stdout()).isEqualTo("x\r\n\n\ny");
    assertThat(result.stderr()).matches("oops(\naegis: to see whether it lacks a grant.*\n)?");
  }

  @Test
  void argumentsArriveUnchangedInAnyLocale() throws IOException {
    here.write("flags", "--expanded");
    String[] words = {
      "two words", "", "*", "it's", "$HOME", "a\nb", "@flags", "--json", "--", "-h", "é☃", "\"q\""
    };
    run("printf", "[%s]")
        .with(words)
        .env("LC_ALL", "C")
        .run()
        .assertPrinted("[" + String.join("][", words) + "]");
  }

  @Test
  void aFileIsSeenOnlyIfGrantedAndChangedOnlyIfWritable() throws IOException {
    String name = "my dir,v1:é";
    here.write(name + "/note", "old");
    String[] script = {"--", "sh", "-c", "cat \"$0/note\" && printf new >\"$0/note\"", name};
    assertThat(run(script).run().assertStatus(1).stdout()).isEmpty();
    assertThat(run("--read", name).with(script).run().assertStatus(2).stdout()).isEqualTo("old");
    run("--write", name).with(script).run().assertPrinted("old");
    assertThat(here.path(name + "/note")).hasContent("new");
  }

  @Test
  void onlyGrantedVariablesAreSeen() throws IOException {
    CommandResult result =
        run("--env", "COPIED", "--env", "GIVEN=a=b", "--", "env")
            .env("COPIED", "é")
            .env("KEPT", "secret")
            .succeed();
    assertThat(result.stdout().lines()).contains("COPIED=é", "GIVEN=a=b");
    assertThat(result.stdout()).doesNotContain("KEPT", "AEGIS", "JAVA");
  }

  @Test
  void jsonHasTheOutcomeTheLabelAndTheProvenance() throws IOException {
    ObjectNode json = (ObjectNode) run("--json", "--", "wc", "-w").input("a b c").succeed().json();
    assertThat(json.remove("millis").doubleValue()).isPositive();
    assertThat(json)
        .isEqualTo(
            new ObjectMapper()
                .readTree(
                    """
                    {"outcome": "completed", "exitCode": 0, "stdout": "3\\n", "stderr": "",
                     "label": {"secrecy": [], "taints": ["tool:wc"]}, "provenance": "isolated-%s"}
                    """
                        .formatted(rung)));
  }

  @Test
  void aSignalIsToldFromAnExitCode() throws IOException {
    JsonNode killed =
        run("--json", "--", "sh", "-c", "printf '\\377'; kill -9 $$")
            .run()
            .assertStatus(137)
            .json();
    assertThat(killed.path("signal").asInt()).isEqualTo(9);
    assertThat(killed.path("stdoutBase64").binaryValue()).containsExactly(0xff);
    assertThat(killed.has("exitCode") || killed.has("stdout")).isFalse();

    JsonNode exited = run("--json", "--", "sh", "-c", "exit 137").run().assertStatus(137).json();
    assertThat(exited.path("exitCode").asInt()).isEqualTo(137);
    assertThat(exited.has("signal")).isFalse();
  }

  @Test
  void theTimeLimitEndsTheToolWith124() throws IOException {
    run("--time", "300ms", "--", "sleep", "600").run().assertComplained(124, "time limit of 0.3s");
  }

  @Test
  void collectedOutputHasADefaultLimit() throws IOException {
    JsonNode json = run("--json", "--", "yes").run().assertStatus(124).json();
    assertThat(json.path("outcome").asText()).isEqualTo("limit-exceeded");
    assertThat(json.path("limit").asText()).isEqualTo("output");
    assertThat(json.path("message").asText()).contains("16MiB");
    assertThat(json.path("stdout").asText().length()).isEqualTo(16 << 20);
  }

  @Test
  void aMemoryLimitIsEnforcedOrRefused() throws IOException {
    String[] hog = {
      "--", Live.program("python3").toString(), "-c", "print(len(b'x' * (300 << 20)))"
    };
    run(hog).run().assertPrinted((300 << 20) + "\n");
    CommandResult limited = run("--memory", "128MiB").with(hog).run();
    limited.assertComplained(offers("memory-limit") ? 124 : 125, "memory limit");
  }

  @Test
  void aWriteGrantLeavesAegisAndItsConfigUnwritable() throws IOException {
    Distribution own = Distribution.unpack(user);
    here.write("aegis.yaml", "tools: {}");
    String launcher = Files.readString(own.launcher());
    CommandResult result =
        here.using(own)
            .aegis(
                "run",
                "--rung",
                rung,
                "--write",
                ".",
                "--write",
                own.home().getParent().toString(),
                "--")
            .with(
                "sh",
                "-c",
                "for f in aegis.yaml \"$0\"/bin/aegis \"$0\"/plugins/new \"$0\"/../free free; do"
                    + " echo x >>\"$f\"; done",
                own.home().toString())
            .run();
    if (offers("nested-grants")) {
      result.assertStatus(0);
      assertThat(List.of(here.path("free"), own.home().resolveSibling("free")))
          .allMatch(Files::exists);
    } else {
      result.assertComplained(125, "read-only inside a write grant");
    }
    assertThat(here.path("aegis.yaml")).hasContent("tools: {}");
    assertThat(own.launcher()).hasContent(launcher);
    assertThat(own.plugins().resolve("new")).doesNotExist();
  }

  @Test
  void aCommandOutsideTheSystemsFoldersFailsWithTheGrantToAdd() throws IOException {
    Path real = here.write("pyenv/versions/3/bin/greet", "#!/bin/sh\necho hello\n");
    here.write("pyenv/shims/greet", "#!/bin/sh\nexec '" + real + "'\n");
    String path = here.path("pyenv/shims") + ":" + Live.PATH;

    CommandResult ungranted = run("--", "greet").env("PATH", path).run();
    assertThat(ungranted.status()).isIn(126, 127);
    assertThat(ungranted.stderr()).contains("aegis: note: ", "--read " + here.path("pyenv"));
    run("--read", "pyenv", "--", "greet").env("PATH", path).run().assertPrinted("hello\n");
  }
}
