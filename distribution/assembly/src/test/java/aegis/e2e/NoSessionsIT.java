package aegis.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.CommandResult;
import aegis.e2e.fixture.Distribution;
import aegis.e2e.fixture.Live;
import aegis.e2e.fixture.RunningCommand;
import aegis.e2e.fixture.TestCommand;
import aegis.e2e.fixture.User;
import aegis.e2e.fixture.UserWorkspace;
import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/**
 * {@code run} and {@code call} on the template of release 0.1.0, built without the sessions
 * feature.
 */
class NoSessionsIT {
  private static final String BUILD =
      """
      set -e
      mkdir -p classes/META-INF/services plugins
      cp "$0"/plugins/conformance/src/test/template-0.1.0/aegis/template/*.java .
      sed -zi -E 's/,\\s*Feature.SESSIONS//' BubblewrapRung.java
      "$JAVA_HOME/bin/javac" -proc:none -cp "$1/lib/*" -d classes *.java
      echo aegis.template.BubblewrapRung >classes/META-INF/services/aegis.spi.Rung
      printf 'Plugin-Id: bubblewrap\\nPlugin-Version: 1.0.0\\nPlugin-Requires: >=%s\\n' "$2" >manifest
      "$JAVA_HOME/bin/jar" -cfm plugins/bubblewrap.jar manifest -C classes .
      """;

  private static Path plugins;

  private UserWorkspace here;

  @BeforeAll
  static void buildRung() throws IOException {
    UserWorkspace build = UserWorkspace.of(User.BUILDER);
    build
        .shell(BUILD)
        .with(
            Distribution.CHECKOUT.toString(),
            build.distribution().home().toString(),
            Distribution.VERSION)
        .succeed();
    plugins = build.path("plugins");
    CommandResult doctor = build.aegis("doctor", "--json").env("AEGIS_PLUGINS", plugins).succeed();
    JsonNode rung = doctor.json().path("rungs").path(0);
    assertThat(rung.path("name").asText()).as("%s", doctor).isEqualTo("bubblewrap");
    Live.require(rung.path("available").asBoolean(), "bubblewrap: " + rung.path("reason").asText());
    assertThat(rung.path("features").toString()).contains("file-grants").doesNotContain("sessions");
  }

  @BeforeEach
  void enterWorkspace() throws IOException {
    here = UserWorkspace.of(User.BUILDER);
  }

  private TestCommand run(String... arguments) throws IOException {
    return here.aegis("run", "--rung", "bubblewrap").with(arguments).env("AEGIS_PLUGINS", plugins);
  }

  /** Returns a bash script in which {@code $AEGIS $RUN} is {@code aegis run} on the rung. */
  private TestCommand shell(String script) throws IOException {
    return here.shell(script).env("RUN", "run --rung bubblewrap").env("AEGIS_PLUGINS", plugins);
  }

  @Test
  void runPassesBytesUnchangedAndExitsAsTheToolDid() throws IOException {
    byte[] input = new byte[1 << 20];
    new Random(1).nextBytes(input);

    CommandResult result = run("sh", "-c", "cat; echo warned >&2; exit 7").input(input).run();

    assertThat(result.assertStatus(7).bytes()).isEqualTo(input);
    assertThat(result.stderr()).startsWith("warned\n");
  }

  @Test
  void callPassesArgumentsPrintsJsonAndRecordsNoRefusal() throws IOException {
    here = here.withOwnState();
    here.write(
        "aegis.yaml",
        "tools: {find: {rung: bubblewrap, command: [grep, -e, '{w}'], parameters: {w: {type:"
            + " string}}}}");

    JsonNode call =
        here.aegis("call", "find", "--arg", "w=tw", "--json")
            .env("AEGIS_PLUGINS", plugins)
            .input("one\ntwo\n")
            .succeed()
            .json();

    assertThat(call.path("outcome").asText()).isEqualTo("completed");
    assertThat(call.path("stdout").asText()).isEqualTo("two\n");
    assertThat(call.path("provenance").asText()).isEqualTo("isolated-bubblewrap");
    assertThat(here.aegis("audit").succeed().stdout()).contains("find").doesNotContain("refus");
  }

  @Test
  void aLimitEndsTheToolAndItsOutputSoFarIsKept() throws IOException {
    CommandResult result = run("--output", "1KiB", "yes").run().assertStatus(124);

    assertThat(result.stdout()).isEqualTo("y\n".repeat(512));
    assertThat(result.stderr()).contains("output limit");
  }

  @Test
  void inputUpToTheLimitArrivesAndMoreIsRefused() throws IOException {
    shell("head -c 64M /dev/zero | \"$AEGIS\" $RUN wc -c").run().assertPrinted((64 << 20) + "\n");
    shell("\"$AEGIS\" $RUN echo ran </dev/zero").run().assertComplained(125, "larger than 64MiB");
  }

  @Test
  void aStreamThatFailsIsReported() throws IOException {
    shell("\"$AEGIS\" $RUN echo ran <.").run().assertComplained(125, "stdin cannot be read");
    shell("\"$AEGIS\" $RUN echo ran >/dev/full").run().assertComplained(125, "output was lost");
  }

  @Test
  void aUserAtATerminalIsToldToEndTheInput() throws IOException {
    try (RunningCommand started =
        shell("script -qec '\"$AEGIS\" $RUN tr a-z A-Z' /dev/null").start()) {
      started.awaitOutput("press Ctrl-D");
      OutputStream keyboard = started.process().getOutputStream();
      keyboard.write(new byte[] {'h', 'i', '\n', 4});
      keyboard.flush();

      assertThat(started.await().assertStatus(0).stdout()).contains("HI");
    }
  }

  @Test
  void aSignalWhileStdinIsReadStartsNoTool() throws IOException {
    Path out = here.mkdir("out");
    try (RunningCommand started = run("--json", "--write", "out", "touch", "out/ran").start()) {
      // This is more than a pipe holds, so the write returns only once Aegis is reading.
      started.process().getOutputStream().write(new byte[2 << 20]);
      started.signal("INT");

      JsonNode call = started.await().assertStatus(130).json();
      assertThat(call.path("outcome").asText()).isEqualTo("severed");
    }
    assertThat(out).isEmptyDirectory();
    run("--write", "out", "touch", "out/ran").succeed();
    assertThat(out.resolve("ran")).exists();
  }

  @Test
  void aSignalKillsARunningTool() throws IOException {
    Path ready = here.mkdir("out").resolve("ready");
    try (RunningCommand started =
        run("--write", "out", "sh", "-c", ">out/ready; sleep 600").start()) {
      started.process().getOutputStream().close();
      RunningCommand.eventually("the tool runs", () -> Files.exists(ready));
      List<ProcessHandle> sandbox = started.process().descendants().toList();
      started.signal("TERM");

      started.await().assertStatus(143);
      assertThat(sandbox).isNotEmpty();
      RunningCommand.eventually(
          "the sandbox is dead",
          () -> sandbox.stream().noneMatch(p -> p.isAlive() && p.info().command().isPresent()));
    }
  }

  @Test
  void aStalledReaderDoesNotDelayTheExitAfterASignal() throws IOException {
    String script =
        "mkfifo pipe; exec 3<>pipe; { head -c 1 <&3; } & exec \"$AEGIS\" $RUN seq 500000 </dev/null"
            + " >pipe";
    try (RunningCommand started = shell(script).start()) {
      started.awaitOutput("1");
      started.signal("TERM");
      started.await().assertStatus(143);
    }
  }
}
