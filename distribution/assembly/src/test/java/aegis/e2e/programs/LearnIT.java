package aegis.e2e.programs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import aegis.e2e.fixture.CommandResult;
import aegis.e2e.fixture.Live;
import aegis.e2e.fixture.LongTest;
import aegis.e2e.fixture.TestCommand;
import aegis.e2e.fixture.UserWorkspace;
import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.SocketTimeoutException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code aegis learn} finds the grants that a command lacks, and gives none itself. */
class LearnIT {
  private static final int MAX_ROUNDS = 5;

  private UserWorkspace here;

  @BeforeEach
  void enterWorkspace() throws IOException {
    here = UserWorkspace.of(SampleProjects.USER).require("process");
  }

  private JsonNode learn(String script, String... flags) throws IOException {
    return here.aegis("learn", "--json")
        .with(flags)
        .with("--", "sh", "-c", script)
        .env("HOME", here.path("home"))
        .succeed()
        .json();
  }

  private List<String> listed(JsonNode report, String key) {
    return report
        .path(key)
        .valueStream()
        .map(item -> item.asText().replace(here.folder() + "/", ""))
        .toList();
  }

  @ParameterizedTest
  @ValueSource(strings = {"process", "process-landlock", "container", "microvm-emulated"})
  void itNamesWhatWasDeniedAndGrantsNothing(String rung) throws IOException {
    here.require(rung).write("in/a file", "the text");
    here.write("in/untouched", "text");
    here.write("home/.settings", "the text");
    here.mkdir("out");
    String script =
        "cat 'in/a file' ~/.settings in/missing; echo x >out/new; echo x >~/own; cat ~/own";

    CommandResult result =
        here.aegis("learn", "--json", "--rung", rung, "--", "sh", "-c", script)
            .env("HOME", here.path("home"))
            .succeed();

    assertThat(listed(result.json(), "read")).containsExactly("home/.settings", "in/a file");
    assertThat(listed(result.json(), "write")).containsExactly("out");
    assertThat(result.stderr()).doesNotContain("the text");
    assertThat(here.path("out")).isEmptyDirectory();
  }

  @Test
  void aRungThatCannotReportIsNotSwappedForAnother() throws IOException {
    here.require("gvisor")
        .aegis("learn", "--rung", "gvisor", "--", "echo", "ran")
        .run()
        .assertComplained(1, "cannot report");
  }

  @Test
  void whatEveryRuntimeLooksForIsLeftOut() throws IOException {
    Stream.of("python3", "node", "git", "curl").forEach(Live::program);
    here.write("module.py", "");
    here.write("package.json", "{}");
    here.write("home/.cache/fontconfig/cache", "");
    JsonNode report =
        learn(
            "set -e; python3 -c 'import json'; node -e 0; java -version; git --version; curl -V;"
                + " bash -c id; perl -e 0; mktemp");

    assertThat(report.toString())
        .isEqualTo("{\"read\":[],\"write\":[],\"network\":[],\"dangerous\":[],\"status\":0}");
  }

  @Test
  void anEndpointIsFoundWithItsPortAndIsNotContacted() throws IOException {
    Live.program("curl");
    try (ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      int port = server.getLocalPort();
      JsonNode report =
          learn(
              "curl http://files.example.invalid:8443/; curl http://localhost:"
                  + port
                  + "/; curl http://localhost:1/");

      assertThat(listed(report, "network"))
          .containsExactly("files.example.invalid:8443", "localhost:" + port);
      server.setSoTimeout(1);
      assertThatThrownBy(server::accept).isInstanceOf(SocketTimeoutException.class);
    }
  }

  @Test
  void theFlagsCanBePastedAndAKeyIsMarkedAndKeptOutOfThem() throws IOException {
    here.write("home/.ssh/id_rsa", "key");
    here.write("it's; here", "text\n");
    String script = "cat \"it's; here\" ~/.ssh/id_rsa";
    String report =
        here.aegis("learn", "--", "sh", "-c", script)
            .env("HOME", here.path("home"))
            .succeed()
            .stdout();

    assertThat(report).containsPattern("Dangerous to grant:\n  --read home/.ssh/id_rsa  # .*keys");
    String flags =
        report
            .lines()
            .dropWhile(line -> !line.equals("As flags:"))
            .skip(1)
            .findFirst()
            .orElseThrow();
    assertThat(flags).doesNotContain(".ssh");
    here.shell("\"$AEGIS\" run " + flags + " -- cat \"it's; here\"").run().assertPrinted("text\n");
  }

  @Test
  void onATerminalItAsksAndRunsAgainWithOnlyWhatWasAccepted() throws IOException {
    Live.program("script");
    here.write("first", "one\n");
    here.write("second", "two\n");
    here.write("home/.ssh/id_rsa", "the key\n");
    here.write("job", "#!/bin/sh\ncat first && cat second && cat ~/.ssh/id_rsa\n");

    String screen =
        here.shell("script -qec '\"$AEGIS\" learn -- ./job' /dev/null")
            .env("HOME", here.path("home"))
            .input("y\ny\ny\n")
            .succeed()
            .stdout();

    assertThat(screen)
        .containsSubsequence(
            "grant --read first?",
            "one",
            "grant --read second?",
            "two",
            "is dangerous",
            "--read first --read second")
        .doesNotContain("the key");
  }

  @ParameterizedTest
  @CsvSource({
    "maven, mvn -q --offline compile, built by Maven",
    "npm, npm run build, BUILT BY NPM!"
  })
  @LongTest
  void aBuildThatStartsWithNoGrantGetsAllThatItNeeds(String name, String command, String result)
      throws IOException {
    Live.program(command.substring(0, 3));
    UserWorkspace project = SampleProjects.copy(name);
    Map<String, String> grants = new HashMap<>();
    for (int round = 0, status = 1; status != 0; round++) {
      assertThat(round).as("%s", grants).isLessThan(MAX_ROUNDS);
      TestCommand learn = project.aegis("learn", "--json").env("HOME", SampleProjects.home());
      grants.forEach((path, key) -> learn.with("--" + key, path));
      JsonNode report = learn.with("--").with(command.split(" ", -1)).succeed().json();
      status = report.path("status").asInt();
      List<String> dangerous = report.path("dangerous").findValuesAsText("target");
      for (String key : status == 0 ? List.<String>of() : List.of("read", "write")) {
        report
            .path(key)
            .valueStream()
            .map(JsonNode::asText)
            .filter(path -> !dangerous.contains(path))
            .forEach(path -> grants.put(path, key));
      }
    }

    SampleProjects.shell(project, "sh compare").run().assertPrinted(result + "\n");
    assertThat(grants)
        .containsEntry(project.folder().toString(), "write")
        .hasSizeLessThanOrEqualTo(2);
  }
}
