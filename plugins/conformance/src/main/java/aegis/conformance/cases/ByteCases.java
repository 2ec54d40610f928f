package aegis.conformance.cases;

import static aegis.conformance.harness.ProbeStep.step;
import static aegis.conformance.harness.ViolationException.require;
import static aegis.conformance.harness.ViolationException.requireEqual;
import static aegis.spi.Feature.SESSIONS;
import static aegis.spi.Feature.SIGNALS;
import static java.nio.charset.StandardCharsets.UTF_8;

import aegis.api.Capability;
import aegis.api.Limits;
import aegis.api.Outcome;
import aegis.api.Request;
import aegis.api.Session;
import aegis.conformance.harness.CheckRun;
import aegis.conformance.harness.Waiter;
import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalInt;
import java.util.SplittableRandom;

/** Checks that a tool's input and output are passed on unchanged. */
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
            "a reader that stops early ends the tool", ByteCases::readerStopsEarly, SESSIONS));
  }

  private static void exactOutput(CheckRun run) {
    Outcome outcome =
        run.call(
            run.tool(step("print", 1, "x\r\n\n\ny"), step("print", 2, "e\r"), step("exit", 7)));
    run.expectExit(outcome, 7);
    requireEqual("stdout", "x\r\n\n\ny", outcome.stdoutText());
    requireEqual("stderr", "e\r", outcome.stderrText());
  }

  private static void arguments(CheckRun run) {
    Object[] arguments = {"two words", "", "*", "it's", "$HOME", "a\nb", "\"\\", "--", "-x", "a=b"};
    String seen = run.output(run.tool(step("arguments"), step(arguments)));
    requireEqual("the arguments", String.join("\0", step(arguments).arguments()) + "\0", seen);
  }

  private static void large(CheckRun run) {
    byte[] input = new byte[LARGE];
    new SplittableRandom(LARGE).nextBytes(input);
    Limits limits =
        Limits.unset().withOutput(2L * LARGE).withTime(Waiter.of(Duration.ofMinutes(4)));
    Outcome outcome =
        run.grant(run.tool(step("cat")).limits(limits)).capability().invoke(Request.of(input));
    run.expectExit(outcome, 0);
    int at = Arrays.mismatch(input, outcome.stdout());
    require(at < 0, "the output differs from the input at byte " + at);
  }

  private static void unreadInput(CheckRun run) {
    Capability tool = run.grant(run.tool(step("print", 1, "done"))).capability();
    requireEqual("stdout", "done", run.output(tool.invoke(Request.of(new byte[8 << 20]))));
  }

  private static void bothStreams(CheckRun run) {
    Outcome outcome =
        run.call(run.tool(step("flood", 2, 2), step("flood", 1, 1), step("flood", 2, 1)));
    run.expectExit(outcome, 0);
    requireEqual("bytes of stdout", 1 << 20, outcome.stdout().length);
    requireEqual("bytes of stderr", 3 << 20, outcome.stderr().length);
  }

  private static Outcome runSelfKillingTool(CheckRun run) {
    return run.call(
        run.tool(step("print", 1, "half"), step("raise", SIGKILL), step("print", 1, "way")));
  }

  private static void death(CheckRun run) {
    Outcome outcome = runSelfKillingTool(run);
    run.expect(
        outcome, outcome instanceof Outcome.Completed && !outcome.succeeded(), "a failing status");
    requireEqual("stdout", "half", outcome.stdoutText());
    requireEqual("stderr", "", outcome.stderrText());
  }

  private static void signalOrCode(CheckRun run) {
    Outcome outcome = runSelfKillingTool(run);
    run.expect(
        outcome,
        outcome instanceof Outcome.Completed ended
            && ended.signal().equals(OptionalInt.of(SIGKILL)),
        "signal 9");
    run.expectExit(run.call(run.tool(step("exit", 137))), 137);
  }

  private static void signalled(CheckRun run) throws Exception {
    Session session =
        run.open(
            run.tool(step("catch", SIGUSR1), step("print", 1, "."), step("idle"), step("exit", 3)));
    if (session.stdout().read() >= 0) {
      session.signal(SIGUSR1);
    }
    run.expectExit(session.await(), 3);
  }

  private static void turns(CheckRun run) throws Exception {
    Session session = run.open(run.tool(step("cat")));
    for (String turn : List.of("a", "second\n", "third, with no line end")) {
      echo(session, turn);
    }
    session.stdin().close();
    run.expectExit(session.await(), 0);
  }

  /** Requires a session of {@code cat} to echo this text. */
  static void echo(Session session, String text) throws IOException {
    session.stdin().write(text.getBytes(UTF_8));
    requireEqual("the echo", text, new String(session.stdout().readNBytes(text.length()), UTF_8));
  }

  private static void openInput(CheckRun run) throws Exception {
    run.expectExit(run.open(run.tool()).await(), 0);
  }

  private static void readerStopsEarly(CheckRun run) throws Exception {
    Session session = run.open(run.tool(step("flood", 1, 1024)));
    requireEqual("the first byte", (int) '\n', session.stdout().read());
    session.stdout().close();
    Outcome outcome = session.await();
    run.expect(
        outcome, outcome instanceof Outcome.Completed && !outcome.succeeded(), "a broken pipe");
  }
}
