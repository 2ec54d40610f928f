package aegis.host;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import aegis.api.Capability;
import aegis.api.Grant;
import aegis.api.Limit;
import aegis.api.Outcome;
import aegis.api.Request;
import aegis.api.Restriction;
import aegis.api.Session;
import aegis.host.config.Tool;
import aegis.host.thread.Timeouts;
import aegis.spi.Exit;
import aegis.spi.ProgramException;
import aegis.spi.RungException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Every fault here names the rung, so each test also shows that the agent never hears of it. */
class FaultyRungTest extends HostFixture {
  private static final String WORDS = "zebra broke";
  private static final Duration LONG = Duration.ofMinutes(2);
  private static final Duration BRIEF = Duration.ofMillis(100);

  private final ScriptedRung faulty = new ScriptedRung();
  private Aegis aegis;

  private Grant bind(Timeouts timeouts, Tool.Builder tool) {
    aegis = start(builder().rung(faulty).timeouts(timeouts));
    return aegis.grant(tool.rung(ScriptedRung.NAME).build());
  }

  private Capability capability() {
    return bind(Timeouts.DEFAULT, tool("true")).capability();
  }

  private void assertFailed(Outcome outcome, String detail) {
    assertThat(outcome).isInstanceOf(Outcome.Failed.class);
    assertThat(
            List.of(outcome, outcome.message(), outcome.label(), outcome.stderrText()).toString())
        .doesNotContain(ScriptedRung.NAME);
    assertThat(aegis.report(outcome).detail()).contains(detail);
  }

  private static InputStream broken() {
    throw new NoClassDefFoundError(WORDS);
  }

  @ParameterizedTest
  @ValueSource(strings = {"prepare", "start", "await", "stdin", "stdout"})
  void aStepThatThrowsFailsTheCallAndTheSandboxIsStillClosed(String step) throws Exception {
    faulty.untilKilled();
    switch (step) {
      case "prepare" -> faulty.onPrepare = FaultyRungTest::broken;
      case "start" -> faulty.onStart = FaultyRungTest::broken;
      case "await" -> faulty.onAwait = FaultyRungTest::broken;
      case "stdin" ->
          faulty.stdin =
              () -> {
                throw new IllegalStateException(WORDS);
              };
      default -> faulty.stdout = FaultyRungTest::broken;
    }
    Capability tool = capability();

    assertFailed(tool.invoke(Request.empty()), WORDS);
    aegis.close();
    assertThat(faulty.closed).hasValue(step.equals("prepare") ? 0 : 1);
  }

  @Test
  void theOperatorGetsTheRungsCauseAndFix() throws Exception {
    faulty.onPrepare =
        () -> {
          throw new RungException(WORDS, "Feed it");
        };

    Session session = capability().open(Request.empty());

    Outcome outcome = session.await(Duration.ZERO).orElseThrow();
    assertFailed(outcome, "rung \"zebra\" failed: zebra broke. Feed it");
    assertThat(aegis.report(outcome).exitStatus()).isEqualTo(125);
  }

  @ParameterizedTest
  @ValueSource(ints = {126, 127})
  void aProgramThatCannotStartGetsAShellsStatus(int status) {
    faulty.onStart =
        () -> {
          throw status == 126
              ? ProgramException.notExecutable(WORDS, "")
              : ProgramException.notFound(WORDS, "");
        };

    Outcome outcome = capability().invoke(Request.empty());

    assertFailed(outcome, WORDS);
    assertThat(aegis.report(outcome).exitStatus()).isEqualTo(status);
  }

  @Test
  void theRungsOwnCauseWinsOverAStreamThatBrokeFirst() {
    faulty.stdout = FaultyRungTest::broken;
    faulty.onAwait =
        () -> {
          faulty.killed.await();
          throw new RungException("the zebra bolted", "Shut the gate");
        };

    assertFailed(capability().invoke(Request.empty()), "bolted. Shut the gate");
  }

  @Test
  void aKillThatHangsAfterAFailureDoesNotHoldTheCaller() {
    faulty.onStart = FaultyRungTest::broken;
    faulty.onKill = ScriptedRung.hanging();

    Grant grant = bind(new Timeouts(LONG, LONG, LONG, BRIEF), tool("true"));

    assertFailed(grant.capability().invoke(Request.empty()), "did not end the tool");
  }

  @Test
  void aRungThatGivesNoExitFailsTheCall() {
    faulty.exit = null;

    assertFailed(capability().invoke(Request.empty()), "did not say how the tool ended");
  }

  @Test
  void aSessionHidesWhatTheRungThrowsAtItsCaller() throws Exception {
    faulty.untilKilled().onSignal = FaultyRungTest::broken;
    faulty.stdin =
        () ->
            new OutputStream() {
              @Override
              public void write(int b) throws IOException {
                throw new IOException(WORDS);
              }
            };
    Session session = capability().open(Request.empty());

    assertThatThrownBy(() -> session.stdin().write('x'))
        .hasMessage("the tool takes no more input")
        .hasNoCause();
    session.signal(15);
    assertFailed(session.await(), WORDS);
  }

  @Test
  void aCloseThatThrowsOrHangsDoesNotHoldTheCaller() {
    Capability tool = bind(new Timeouts(LONG, LONG, LONG, BRIEF), tool("true")).capability();

    faulty.onClose = FaultyRungTest::broken;
    assertThat(tool.invoke(Request.empty()).succeeded()).isTrue();
    faulty.onClose = ScriptedRung.hanging();
    assertThat(tool.invoke(Request.empty()).succeeded()).isTrue();
  }

  @ParameterizedTest
  @ValueSource(strings = {"prepare", "start"})
  void aRungThatHangsBeforeTheToolRunsFailsTheCall(String step) {
    faulty.onPrepare = step.equals("prepare") ? ScriptedRung.hanging() : () -> {};
    faulty.onStart = ScriptedRung.hanging();

    Grant grant = bind(new Timeouts(LONG, LONG, BRIEF, LONG), tool("true"));

    assertFailed(grant.capability().invoke(Request.empty()), "did not start the tool within");
  }

  @Test
  void theTimeToPrepareDoesNotBoundARunningTool() throws Exception {
    faulty.untilKilled();
    Timeouts timeouts = new Timeouts(LONG, LONG, Duration.ofSeconds(2), LONG);

    Grant grant = bind(timeouts, tool("true").limit(Limit.TIME, "2200ms"));

    assertThat(grant.capability().invoke(Request.empty()))
        .isInstanceOf(Outcome.LimitExceeded.class);
  }

  @Test
  void aToolThatWillNotDieIsAFailureAndItsSandboxIsClosed() throws Exception {
    faulty.onAwait = ScriptedRung.hanging();

    Grant grant =
        bind(new Timeouts(LONG, LONG, LONG, BRIEF), tool("true").limit(Limit.TIME, "1ms"));

    assertFailed(grant.capability().invoke(Request.empty()), "did not end the tool when told to");
    eventually(() -> faulty.closed.get() == 1);
  }

  @Test
  void aRevokedCallGivesNoOutputEvenIfItsToolWillNotDie() throws Exception {
    CountDownLatch delivered = new CountDownLatch(1);
    faulty.onAwait = ScriptedRung.hanging();
    faulty.stdout =
        () ->
            new ByteArrayInputStream("secret".getBytes(UTF_8)) {
              @Override
              public void close() {
                delivered.countDown();
              }
            };
    Grant grant = bind(new Timeouts(LONG, LONG, LONG, BRIEF), tool("true"));
    Future<Outcome> call = inBackground(() -> grant.capability().invoke(Request.empty()));
    delivered.await();

    grant.revoke();

    assertFailed(call.get(), "did not end the tool");
    assertThat(call.get().stdout()).isEmpty();
  }

  @Test
  void theHostsVerdictWinsOverARungThatReportsSuccess() {
    faulty.untilKilled().exit = Exit.withCode(0);

    Grant grant = bind(Timeouts.DEFAULT, tool("true").limit(Limit.TIME, "1ms"));

    assertThat(grant.capability().invoke(Request.empty()))
        .isInstanceOf(Outcome.LimitExceeded.class);
  }

  @Test
  void aStreamThatGoesOnAfterTheToolsEndIsCutAtTheLimit() {
    faulty.stdout =
        () ->
            new InputStream() {
              @Override
              public int read() {
                return 'x';
              }
            };

    Grant grant = bind(Timeouts.DEFAULT, tool("true").limit(Limit.OUTPUT, "64KiB"));

    assertThat(grant.capability().invoke(Request.empty()).stdout()).hasSize(64 << 10);
  }

  @Test
  void nothingThatAnAgentHoldsPrintsTheRungsName() {
    Capability tool = capability();
    Grant delegate = tool.delegate(Restriction.none());
    Session session = tool.open(Request.empty());
    Outcome outcome = tool.invoke(Request.empty());

    assertThat(List.of(tool, delegate, session, session.stdin(), session.stdout(), outcome))
        .noneMatch(held -> held.toString().toLowerCase(Locale.ROOT).matches(".*(zebra|script).*"));
    assertThat(aegis.report(outcome).rung()).isEqualTo("zebra");
  }
}
