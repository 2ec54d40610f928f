package aegis.host;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import aegis.api.Capability;
import aegis.api.Label;
import aegis.api.Limit;
import aegis.api.Outcome;
import aegis.api.Request;
import aegis.api.Restriction;
import aegis.api.Session;
import aegis.host.config.Tool;
import aegis.spi.Exit;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;

class CallTest extends HostFixture {
  @Test
  void aCallGivesTheToolsBytesAndExitCode() {
    Aegis host = host();
    Tool tool = tool("sh", "-c", "cat; printf 'x\\r\\n\\n\\ny' >&2; exit 7").build();

    Outcome outcome = host.grant(tool).capability().invoke(Request.of("é\n"));

    assertThat(((Outcome.Completed) outcome).exitCode()).hasValue(7);
    assertThat(outcome.succeeded()).isFalse();
    assertThat(outcome.stdoutText()).isEqualTo("é\n");
    assertThat(outcome.stderrText()).isEqualTo("x\r\n\n\ny");
    assertThat(host.report(outcome).exitStatus()).isEqualTo(7);
    assertThat(host.report(outcome).provenance()).isEqualTo("isolated-unconfined");
    assertThat(host.report(outcome).elapsed()).isPositive();
  }

  @Test
  void aLargeInputAndOutputDoNotDeadlock() {
    byte[] bytes = new byte[12 << 20];
    new Random(1).nextBytes(bytes);

    assertThat(Arrays.mismatch(grant(tool("cat")).invoke(Request.of(bytes)).stdout(), bytes))
        .isEqualTo(-1);
  }

  @Test
  void aToolNeedNotReadItsInput() {
    assertThat(grant(tool("true")).invoke(Request.of(new byte[4 << 20])).succeeded()).isTrue();
  }

  @Test
  void aToolGetsOnlyTheUsualAndTheGrantedVariables() {
    grant(tool("true").env("TZ", "UTC").envFromHost("COPY", "PATH")).invoke(Request.empty());

    assertThat(rung.lastLaunch().environment())
        .containsOnlyKeys("PATH", "HOME", "LANG", "TZ", "COPY")
        .containsEntry("HOME", rung.lastSpec().home())
        .containsEntry("COPY", System.getenv("PATH"));
    assertThat(refusal(tool("true").envFromHost("A", "AEGIS_TEST_UNSET")))
        .contains("AEGIS_TEST_UNSET is not set");
  }

  @Test
  void aToolIsDeadWhenItsTimeLimitIsReported() {
    Aegis host = host();
    Tool tool = tool("sleep", "600").limit(Limit.TIME, "50ms").build();

    Outcome outcome = host.grant(tool).capability().invoke(Request.empty());

    assertThat(((Outcome.LimitExceeded) outcome).limit()).isSameAs(Limit.TIME);
    assertThat(outcome.message()).contains("time limit of 0.05s");
    assertThat(host.report(outcome).exitStatus()).isEqualTo(124);
    assertThat(rung.processes).singleElement().matches(process -> !process.isAlive());
  }

  @Test
  void outputUpToTheTimeLimitIsKept() {
    ScriptedRung scripted = new ScriptedRung().printing("so far").untilKilled();

    Outcome outcome =
        grant(tool("true").rung(ScriptedRung.NAME).limit(Limit.TIME, "5ms"), scripted)
            .invoke(Request.empty());

    assertThat(outcome).isInstanceOf(Outcome.LimitExceeded.class);
    assertThat(outcome.stdoutText()).isEqualTo("so far");
  }

  @Test
  void aFloodIsCutAtExactlyTheOutputLimit() {
    Outcome outcome = grant(tool("yes").limit(Limit.OUTPUT, "100001")).invoke(Request.empty());

    assertThat(((Outcome.LimitExceeded) outcome).limit()).isSameAs(Limit.OUTPUT);
    assertThat(outcome.stdout()).hasSize(100_001);
    assertThat(rung.processes).singleElement().matches(process -> !process.isAlive());
  }

  @Test
  void theOutputLimitCountsBothStreamsAndAllowsItsOwnSize() {
    Tool.Builder both = tool("sh", "-c", "printf 123; printf 456 >&2");

    Outcome fits = grant(both.limit(Limit.OUTPUT, "6")).invoke(Request.empty());
    Outcome over = grant(both.limit(Limit.OUTPUT, "5")).invoke(Request.empty());

    assertThat(fits.succeeded()).isTrue();
    assertThat(over).isInstanceOf(Outcome.LimitExceeded.class);
    assertThat(over.stdoutText() + over.stderrText()).hasSize(5);
  }

  @Test
  void aCallHasDefaultLimitsUnlessTheyAreLifted() {
    assertThat(check(tool("true")).limits())
        .hasToString("time 60s, memory 1GiB, processes 256, output 16MiB");
    assertThat(check(tool("true").limit(Limit.TIME, "none")).limits().time()).isEmpty();
    assertThat(grant(tool("yes")).invoke(Request.empty()).stdout()).hasSize(16 << 20);
  }

  @Test
  void aSignalAnExitCodeAndTheRungsLimitAreToldApart() {
    ScriptedRung scripted = new ScriptedRung();
    Aegis host = host(scripted);
    Capability tool = host.grant(tool("true").rung(ScriptedRung.NAME).build()).capability();

    scripted.exit = Exit.bySignal(9);
    Outcome.Completed signalled = (Outcome.Completed) tool.invoke(Request.empty());
    scripted.exit = Exit.withCode(137);
    Outcome.Completed exited = (Outcome.Completed) tool.invoke(Request.empty());
    scripted.exit = Exit.atLimit(Limit.MEMORY);
    Outcome limited = tool.invoke(Request.empty());

    assertThat(signalled.signal()).hasValue(9);
    assertThat(signalled.exitCode()).isEmpty();
    assertThat(host.report(signalled).exitStatus()).isEqualTo(137);
    assertThat(exited.exitCode()).hasValue(137);
    assertThat(exited.signal()).isEmpty();
    assertThat(limited.message()).contains("memory limit of 1GiB");
  }

  @Test
  void outputCarriesTheToolsLabel() {
    Capability tool = grant(tool("true").secrecy("hr").taint("web"));
    Label expected = Label.of(Set.of("hr"), Set.of("tool:sample", "web"));

    assertThat(tool.invoke(Request.empty()).label()).isEqualTo(expected);
    assertThat(tool.delegate(Restriction.none()).capability().invoke(Request.empty()).label())
        .isEqualTo(expected);
    try (Session session = tool.open(Request.empty())) {
      assertThat(session.label()).isEqualTo(expected);
    }
  }

  @Test
  void anOutcomesBytesCannotBeChanged() {
    Outcome outcome = grant(tool("echo", "a")).invoke(Request.empty());

    outcome.stdout()[0] = 'b';

    assertThat(outcome.stdoutText()).isEqualTo("a\n");
  }

  @Test
  void onlyTheHostThatMadeAnOutcomeReportsOnIt() {
    Outcome outcome = grant(tool("true")).invoke(Request.empty());

    assertThatThrownBy(() -> host().report(outcome)).hasMessageContaining("another host");
  }

  @Test
  void interruptingTheCallerSeversTheCallAndKeepsTheFlag() throws Exception {
    Capability tool = grant(tool("sleep", "600"));
    FutureTask<Boolean> call =
        new FutureTask<>(
            () -> tool.invoke(Request.empty()) instanceof Outcome.Severed && Thread.interrupted());
    Thread caller = new Thread(call);
    caller.start();
    eventually(() -> !rung.processes.isEmpty());

    caller.interrupt();

    assertThat(call.get()).isTrue();
    assertThat(rung.processes.get(0).isAlive()).isFalse();
  }

  @Test
  void concurrentCallsGetTheirOwnRepliesAndEverySandboxIsClosed() throws Exception {
    Aegis host = host();
    Capability cat = host.grant(tool("cat").build()).capability();
    List<Future<Outcome>> calls = new ArrayList<>();
    for (int i = 0; i < 48; i++) {
      Request request = Request.of("call " + i);
      calls.add(inBackground(() -> cat.invoke(request)));
    }

    for (int i = 0; i < calls.size(); i++) {
      assertThat(calls.get(i).get().stdoutText()).isEqualTo("call " + i);
    }
    host.close();
    assertThat(rung.closed).hasValue(48);
    assertThat(rung.probes).hasSize(1);
  }
}
