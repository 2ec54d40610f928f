package aegis.host;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import aegis.api.Capability;
import aegis.api.Limit;
import aegis.api.Outcome;
import aegis.api.Request;
import aegis.api.Session;
import aegis.spi.Feature;
import aegis.spi.Rung;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;

class SessionTest extends HostFixture {
  @Test
  void theTwoSidesTakeTurnsAfterTheRequestsInput() throws Exception {
    try (Session session = grant(tool("cat")).open(Request.of("first "))) {
      session.stdin().write("second".getBytes(UTF_8));
      assertThat(session.stdout().readNBytes(12)).asString(UTF_8).isEqualTo("first second");
      assertThat(session.await(Duration.ZERO)).isEmpty();

      session.stdin().close();

      assertThat(session.await().succeeded()).isTrue();
      assertThat(session.await().stdout()).isEmpty();
      assertThat(session.stdout().read()).isEqualTo(-1);
    }
  }

  @Test
  void aSessionStreamsPastTheDefaultOutputLimitOfACall() throws Exception {
    try (Session session = grant(tool("head", "-c", "40M", "/dev/zero")).open(Request.empty())) {
      assertThat(session.stdout().transferTo(OutputStream.nullOutputStream())).isEqualTo(40 << 20);
      assertThat(session.await().succeeded()).isTrue();
    }
  }

  @Test
  void limitsThatWereSetHoldForASession() throws Exception {
    Session flood = grant(tool("yes").limit(Limit.OUTPUT, "1000")).open(Request.empty());
    Session slow =
        grant(tool("cat").limit(Limit.TIME, "20ms").limit(Limit.CPUS, "0.5")).open(Request.empty());

    assertThat(flood.stdout().readAllBytes()).hasSize(1000);
    assertThat(((Outcome.LimitExceeded) flood.await()).limit()).isSameAs(Limit.OUTPUT);
    assertThat(((Outcome.LimitExceeded) slow.await()).limit()).isSameAs(Limit.TIME);
    assertThat(rung.lastSpec().limits().cpus()).contains(0.5);
    assertThat(rung.lastSpec().limits().memory()).contains(1L << 30);
    assertThat(rung.lastSpec().isAsked(Limit.CPUS)).isTrue();
    assertThat(rung.lastSpec().isAsked(Limit.MEMORY)).isFalse();
  }

  @Test
  void aToolThatNobodyReadsWaitsInBoundedMemoryAndStillMeetsItsLimit() throws Exception {
    Session session = grant(tool("yes").limit(Limit.TIME, "300ms")).open(Request.empty());

    assertThat(session.await()).isInstanceOf(Outcome.LimitExceeded.class);
    assertThat(session.stdout().readAllBytes().length).isLessThan(9 << 20);
  }

  @Test
  void outputCanBeReadAfterTheToolHasEnded() throws Exception {
    Session session = grant(tool("echo", "done")).open(Request.empty());

    session.await();
    session.kill();

    assertThat(session.await().succeeded()).isTrue();
    assertThat(session.stdout()).hasContent("done");
  }

  @Test
  void closingStdoutGivesTheToolABrokenPipe() throws Exception {
    Session session = grant(tool("yes")).open(Request.empty());
    assertThat(session.stdout().read()).isEqualTo('y');

    session.stdout().close();

    assertThat(session.await()).isInstanceOf(Outcome.Completed.class);
  }

  @Test
  void aSessionOutlivesTheThreadThatOpenedIt() throws Exception {
    Capability cat = grant(tool("cat"));
    FutureTask<Session> opening = new FutureTask<>(() -> cat.open(Request.empty()));
    Thread opener = new Thread(opening);
    opener.start();
    opener.join();

    try (Session session = opening.get()) {
      session.stdin().write('x');
      assertThat(session.stdout().read()).isEqualTo('x');
    }
  }

  @Test
  void killingASessionSeversItAloneAndDropsUnreadOutput() throws Exception {
    Capability cat = grant(tool("cat"));
    Session session = cat.open(Request.of("unread"));
    eventually(() -> available(session) > 0);

    session.kill();

    assertThat(rung.processes.get(0).isAlive()).isFalse();
    assertThat(session.await()).isInstanceOf(Outcome.Severed.class);
    assertThat(session.stdout().read()).isEqualTo(-1);
    assertThat(cat.invoke(Request.of("still")).stdoutText()).isEqualTo("still");
  }

  @Test
  void aSandboxKilledFromOutsideSeversItsSession() throws Exception {
    ScriptedRung scripted = new ScriptedRung().printing("unread").untilKilled();
    Session session = grant(tool("true").rung(ScriptedRung.NAME), scripted).open(Request.empty());
    session.stdin().write('x');

    scripted.killed.countDown();

    assertThat(session.await()).isInstanceOf(Outcome.Severed.class);
    assertThat(session.stdout().read()).isEqualTo(-1);
    assertThatThrownBy(() -> session.stdin().write('x')).hasMessage("the tool takes no more input");
  }

  @Test
  void signalsReachTheRung() {
    ScriptedRung scripted = new ScriptedRung().untilKilled();
    Session session = grant(tool("true").rung(ScriptedRung.NAME), scripted).open(Request.empty());

    session.signal(15);

    assertThat(scripted.signals).containsExactly(15);
    assertThatThrownBy(() -> session.signal(65)).isInstanceOf(IllegalArgumentException.class);
  }

  @Test
  void withoutSignalsASignalKills() throws Exception {
    Rung deaf = new UnconfinedRung("deaf", Feature.SIGNALS);
    Session session = grant(tool("cat").rung("deaf"), deaf).open(Request.empty());

    session.signal(1);

    assertThat(session.await()).isInstanceOf(Outcome.Severed.class);
  }

  @Test
  void aRungWithoutSessionsRefusesThemAndStillServesCalls() throws Exception {
    UnconfinedRung batch = new UnconfinedRung("batch", Feature.SESSIONS);
    Capability tool = grant(tool("true").rung("batch"), batch);

    Session session = tool.open(Request.empty());

    assertThat(session.await(Duration.ZERO)).containsInstanceOf(Outcome.Refused.class);
    assertThat(session.stdout().read()).isEqualTo(-1);
    assertThat(batch.specs).isEmpty();
    assertThat(tool.invoke(Request.empty()).succeeded()).isTrue();
  }

  @Test
  void anInterruptFreesACallerWhoWaitsForASessionToStart() throws Exception {
    CountDownLatch ready = new CountDownLatch(1);
    ScriptedRung slow = new ScriptedRung();
    slow.onPrepare = ready::await;
    Capability tool = grant(tool("true").rung(ScriptedRung.NAME), slow);

    Thread.currentThread().interrupt();
    Session session = tool.open(Request.empty());

    assertThat(Thread.interrupted()).isTrue();
    assertThat(session.await(Duration.ZERO)).containsInstanceOf(Outcome.Severed.class);
    ready.countDown();
  }

  private static int available(Session session) {
    try {
      return session.stdout().available();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
