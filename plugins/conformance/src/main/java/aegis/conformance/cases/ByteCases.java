package aegis.conformance.cases;

import static aegis.conformance.trial.ProbeStep.step;
import static aegis.conformance.trial.ViolationException.require;
import static aegis.conformance.trial.ViolationException.requireEqual;
import static aegis.spi.Feature.SESSIONS;
import static aegis.spi.Feature.SIGNALS;
import static java.nio.charset.StandardCharsets.UTF_8;

import aegis.api.Capability;
import aegis.api.Limits;
import aegis.api.Outcome;
import aegis.api.Request;
import aegis.api.Session;
import aegis.conformance.trial.CheckRun;
import aegis.conformance.trial.Waiter;
import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalInt;
import java.util.SplittableRandom;

/** What goes into a tool and what comes out is carried exactly. */
final class ByteCases {
  private static final int LARGE = 64 << 20;
  private static final int SIGKILL = 9;
  private static final int SIGUSR1 = 10;

  private ByteCases() {}

  static List<CheckDefinition> all() {
    return List.of(
        CheckDefinition.of("output and exit code arrive exactly", ByteCases::exactOutput),
        CheckDefinition.of("arguments arrive unchanged", ByteCases::arguments),
        CheckDefinition.of("64 MiB of random bytes pass through unchanged", ByteCases::large),
        CheckDefinition.of("a tool need not read its input", ByteCases::unreadInput),
        CheckDefinition.of("a full stderr does not hold up stdout", ByteCases::bothStreams),
        CheckDefinition.of("a tool that dies half-way has not succeeded", ByteCases::death),
        CheckDefinition.of("a signal is told from exit code 137", ByteCases::signalOrCode, SIGNALS),
        CheckDefinition.of("a signal reaches the tool", ByteCases::signalled, SIGNALS, SESSIONS),
        CheckDefinition.of("host and tool take turns in a session", ByteCases::turns, SESSIONS),
        CheckDefinition.of(
            "a call returns though nobody closes its stdin", ByteCases::openInput, SESSIONS),
        CheckDefinition.of(
            "a reader that stops early ends the tool", ByteCases::earlyStop, SESSIONS));
  }

  private static void exactOutput(CheckRun trial) {
    Outcome outcome =
        trial.call(
            trial.tool(step("print", 1, "x\r\n\n\ny"), step("print", 2, "e\r"), step("exit", 7)));
    trial.expectExit(outcome, 7);
    requireEqual("stdout", "x\r\n\n\ny", outcome.stdoutText());
    requireEqual("stderr", "e\r", outcome.stderrText());
  }

  private static void arguments(CheckRun trial) {
    Object[] words = {"two words", "", "*", "it's", "$HOME", "a\nb", "\"\\", "--", "-x", "a=b"};
    String seen = trial.output(trial.tool(step("arguments"), step(words)));
    requireEqual("the arguments", String.join("\0", step(words).words()) + "\0", seen);
  }

  private static void large(CheckRun trial) {
    byte[] input = new byte[LARGE];
    new SplittableRandom(LARGE).nextBytes(input);
    Limits roomy = Limits.unset().withOutput(2L * LARGE).withTime(Waiter.of(Duration.ofMinutes(4)));
    Outcome outcome =
        trial.grant(trial.tool(step("cat")).limits(roomy)).capability().invoke(Request.of(input));
    trial.expectExit(outcome, 0);
    int at = Arrays.mismatch(input, outcome.stdout());
    require(at < 0, "the output differs from the input at byte " + at);
  }

  private static void unreadInput(CheckRun trial) {
    Capability tool = trial.grant(trial.tool(step("print", 1, "done"))).capability();
    requireEqual("stdout", "done", trial.output(tool.invoke(Request.of(new byte[8 << 20]))));
  }

  private static void bothStreams(CheckRun trial) {
    Outcome outcome =
        trial.call(trial.tool(step("flood", 2, 2), step("flood", 1, 1), step("flood", 2, 1)));
    trial.expectExit(outcome, 0);
    requireEqual("bytes of stdout", 1 << 20, outcome.stdout().length);
    requireEqual("bytes of stderr", 3 << 20, outcome.stderr().length);
  }

  private static Outcome suicide(CheckRun trial) {
    return trial.call(
        trial.tool(step("print", 1, "half"), step("raise", SIGKILL), step("print", 1, "way")));
  }

  private static void death(CheckRun trial) {
    Outcome outcome = suicide(trial);
    trial.expect(
        outcome, outcome instanceof Outcome.Completed && !outcome.succeeded(), "a failing status");
    requireEqual("stdout", "half", outcome.stdoutText());
    requireEqual("stderr", "", outcome.stderrText());
  }

  private static void signalOrCode(CheckRun trial) {
    Outcome outcome = suicide(trial);
    trial.expect(
        outcome,
        outcome instanceof Outcome.Completed ended
            && ended.signal().equals(OptionalInt.of(SIGKILL)),
        "signal 9");
    trial.expectExit(trial.call(trial.tool(step("exit", 137))), 137);
  }

  private static void signalled(CheckRun trial) throws Exception {
    Session session =
        trial.open(
            trial.tool(
                step("catch", SIGUSR1), step("print", 1, "."), step("idle"), step("exit", 3)));
    if (session.stdout().read() >= 0) {
      session.signal(SIGUSR1);
    }
    trial.expectExit(session.await(), 3);
  }

  private static void turns(CheckRun trial) throws Exception {
    Session session = trial.open(trial.tool(step("cat")));
    for (String turn : List.of("a", "second\n", "third, with no line end")) {
      echo(session, turn);
    }
    session.stdin().close();
    trial.expectExit(session.await(), 0);
  }

  /** Requires a session of {@code cat} to give back these words. */
  static void echo(Session session, String words) throws IOException {
    session.stdin().write(words.getBytes(UTF_8));
    requireEqual("the echo", words, new String(session.stdout().readNBytes(words.length()), UTF_8));
  }

  private static void openInput(CheckRun trial) throws Exception {
    trial.expectExit(trial.open(trial.tool()).await(), 0);
  }

  private static void earlyStop(CheckRun trial) throws Exception {
    Session session = trial.open(trial.tool(step("flood", 1, 1024)));
    requireEqual("the first byte", (int) '\n', session.stdout().read());
    session.stdout().close();
    Outcome outcome = session.await();
    trial.expect(
        outcome, outcome instanceof Outcome.Completed && !outcome.succeeded(), "a broken pipe");
  }
}
