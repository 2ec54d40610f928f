package aegis.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.OnEachRung;
import aegis.e2e.fixture.Rungs;
import aegis.e2e.fixture.RunningCommand;
import aegis.e2e.fixture.TestCommand;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What becomes of a tool when the host is signalled. */
@Rungs(value = "process", once = "gvisor")
class SignalsIT extends OnEachRung {
  private static final String WAIT = "echo ready; while :; do sleep 0.1; done";

  @ParameterizedTest
  @CsvSource({"TERM, 143", "HUP, 129"})
  void theToolGetsTheSignalAndTheStatusIsNotZero(String signal, int status) throws IOException {
    try (RunningCommand started =
        run("--", "sh", "-c", "trap 'echo tidied; exit 0' " + signal + "; " + WAIT).start()) {
      started.awaitOutput("ready");
      started.signal(signal);
      assertThat(started.await().assertStatus(status).stdout()).isEqualTo("ready\ntidied\n");
    }
  }

  @Test
  void ctrlCReachesTheWholeGroupAndTheToolStillHasItsGrace() throws IOException {
    TestCommand command =
        here.command("setsid", here.distribution().launcher().toString(), "run", "--rung", rung);
    try (RunningCommand started =
        command.with("sh", "-c", "trap 'echo tidied; exit 3' INT; " + WAIT).start()) {
      started.awaitOutput("ready");
      started.signalGroup("INT");
      assertThat(started.await().assertStatus(3).stdout()).isEqualTo("ready\ntidied\n");
    }
  }

  @Test
  void aToolThatIgnoresTheSignalIsKilled() throws IOException {
    assertNothingSurvives("TERM", 143);
  }

  @Test
  void aToolDiesWithAHostThatIsKilled() throws IOException {
    assertNothingSurvives("KILL", 137);
  }

  private void assertNothingSurvives(String signal, int status) throws IOException {
    Path log = here.write("out/log", "");
    String script = "trap '' TERM; echo ready; while :; do echo x >>out/log; sleep 0.05; done";
    try (RunningCommand started = run("--write", "out", "--", "sh", "-c", script).start()) {
      started.awaitOutput("ready");
      RunningCommand.eventually("the file grows", () -> log.toFile().length() > 0);
      List<ProcessHandle> sandbox = started.process().descendants().toList();
      assertThat(sandbox).isNotEmpty();
      started.signal(signal);
      started.await().assertStatus(status);
      // A zombie that no one has reaped yet counts as alive, but has no command.
      RunningCommand.eventually(
          "the sandbox is dead",
          () -> sandbox.stream().noneMatch(p -> p.isAlive() && p.info().command().isPresent()));
    }
    long size = Files.size(log);
    run("--", "sleep", "0.2").succeed();
    assertThat(log).hasSize(size);
  }

  @Test
  void aReaderThatHasStalledDoesNotHoldTheExit() throws IOException {
    String script =
        "mkfifo pipe; exec 3<>pipe; { head -c 1 <&3; } & exec \"$AEGIS\" run --rung $0 -- yes"
            + " >pipe";
    try (RunningCommand started = here.shell(script).with(rung).start()) {
      started.awaitOutput("y");
      started.signal("TERM");
      started.await().assertStatus(143);
    }
  }
}
