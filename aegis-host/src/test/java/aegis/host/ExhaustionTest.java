package aegis.host;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.api.Capability;
import aegis.api.Grant;
import aegis.api.Limit;
import aegis.api.Outcome;
import aegis.api.Request;
import aegis.api.Session;
import aegis.host.pool.PoolBudget;
import aegis.host.thread.Timeouts;
import aegis.host.thread.Workers;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The host runs out of threads, or a rung keeps a thread and never gives it back. */
@Timeout(60)
@Tag("slow")
class ExhaustionTest extends HostFixture {
  private static final Duration LONG = Duration.ofMinutes(5);
  private static final Duration BRIEF = Duration.ofSeconds(1);

  private final CountDownLatch testEnded = new CountDownLatch(1);
  private final AtomicBoolean refuseThreads = new AtomicBoolean();
  private Workers workers;

  @AfterEach
  void letEverythingGo() {
    refuseThreads.set(false);
    testEnded.countDown();
  }

  private Thread newThread(Runnable task) {
    return new Thread(task) {
      @Override
      public synchronized void start() {
        if (refuseThreads.get()) {
          throw new OutOfMemoryError("unable to create native thread");
        }
        super.start();
      }
    };
  }

  private Aegis hostWithOwnThreads() {
    return start(
        builder().rung(rung).workers(timeouts -> workers = new Workers(timeouts, this::newThread)));
  }

  /** Refuses new threads, and keeps each worker busy from the moment that it is idle. */
  private void exhaustThreads() throws InterruptedException {
    refuseThreads.set(true);
    CompletableFuture<Void> never = new CompletableFuture<>();
    Future<Boolean> unused =
        inBackground(
            () -> {
              testEnded.await();
              return never.complete(null);
            });
    for (int round = 0; round < 200; round++) {
      try {
        workers.execute(never::join);
      } catch (OutOfMemoryError noneIdle) {
        Thread.sleep(2);
      }
    }
  }

  @Test
  void aDeadlineKillsTheToolAlthoughNoThreadCanBeStarted() throws Exception {
    Capability tool =
        hostWithOwnThreads().grant(tool("cat").limit(Limit.TIME, "4s").build()).capability();
    Session session = tool.open(Request.empty());

    exhaustThreads();

    assertThat(tool.invoke(Request.empty())).isInstanceOf(Outcome.Failed.class);
    assertThat(session.await()).isInstanceOf(Outcome.LimitExceeded.class);
    assertThat(rung.processes).singleElement().matches(process -> !process.isAlive());
    awaitNotice("ran out of memory or threads");
  }

  @Test
  void aRevocationKillsTheToolAlthoughNoThreadCanBeStarted() throws Exception {
    Grant grant = hostWithOwnThreads().grant(tool("cat").build());
    Session session = grant.capability().open(Request.empty());
    exhaustThreads();

    grant.revoke();

    assertThat(session.await(Duration.ZERO)).containsInstanceOf(Outcome.Severed.class);
    assertThat(rung.processes).noneMatch(Process::isAlive);
  }

  @Test
  void outputThatFindsNoRoomWaitsAndHoldsUpNoRevocation() throws Exception {
    Aegis host = host();
    Grant grant = host.grant(tool("cat").build());
    AtomicInteger asked = new AtomicInteger();
    Request request = Request.of("text");

    Outcome late =
        host.conversation()
            .invoke(grant.capability(), request, bytes -> asked.incrementAndGet() > 3);
    Future<Outcome> never =
        inBackground(
            () ->
                host.conversation()
                    .invoke(grant.capability(), request, bytes -> asked.incrementAndGet() < 0));
    eventually(() -> asked.get() > 8);
    grant.revoke();

    assertThat(late.stdoutText()).isEqualTo("text");
    assertThat(never.get()).isInstanceOf(Outcome.Severed.class);
  }

  @ParameterizedTest
  @ValueSource(strings = {"prepare", "start", "await", "close"})
  void aStepThatNeverReturnsCostsNoPlaceForGood(String step) {
    ScriptedRung stuck = new ScriptedRung();
    ScriptedRung.Step never = ScriptedRung.deafUntil(testEnded);
    switch (step) {
      case "prepare" -> stuck.onPrepare = never;
      case "start" -> stuck.onStart = never;
      case "await" -> stuck.onAwait = never;
      default -> stuck.onClose = never;
    }
    Timeouts timeouts = new Timeouts(LONG, LONG, Duration.ofSeconds(4), BRIEF);
    Aegis host = start(builder().concurrency(1).rung(rung).rung(stuck).timeouts(timeouts));
    Capability hanging =
        host.grant(tool("true").rung(ScriptedRung.NAME).limit(Limit.TIME, "2s").build())
            .capability();

    assertThat(hanging.invoke(Request.empty()).succeeded()).isEqualTo(step.equals("close"));

    assertThat(host.grant(tool("true").build()).capability().invoke(Request.empty()).succeeded())
        .isTrue();
  }

  @Test
  void aCallThatIsRevokedWhileItsRungHangsCostsNoPlaceForGood() throws Exception {
    ScriptedRung stuck = new ScriptedRung();
    stuck.onPrepare = ScriptedRung.deafUntil(testEnded);
    Timeouts timeouts = new Timeouts(LONG, LONG, LONG, BRIEF);
    Aegis host = start(builder().concurrency(1).rung(rung).rung(stuck).timeouts(timeouts));
    Grant grant = host.grant(tool("true").rung(ScriptedRung.NAME).build());
    Future<Outcome> call = inBackground(() -> grant.capability().invoke(Request.empty()));
    eventually(() -> stuck.prepared.get() == 1);

    grant.revoke();

    assertThat(call.get()).isInstanceOf(Outcome.Severed.class);
    assertThat(host.grant(tool("true").build()).capability().invoke(Request.empty()).succeeded())
        .isTrue();
  }

  @Test
  void aWarmSandboxThatNeverComesCostsNoShareOfTheReserveForGood() throws Exception {
    ScriptedRung stuck = new ScriptedRung();
    stuck.onPrepare = ScriptedRung.deafUntil(testEnded);
    Aegis host =
        start(
            builder()
                .reserve(PoolBudget.Bounds.DEFAULT.withCount(1))
                .rung(rung)
                .rung(stuck)
                .timeouts(new Timeouts(LONG, LONG, LONG, BRIEF)));
    Grant grant = host.grant(tool("true").rung(ScriptedRung.NAME).warm(1).build());
    eventually(() -> stuck.prepared.get() == 1);
    Capability other = host.grant(tool("true").warm(1).build()).capability();
    assertThat(host.report(other.invoke(Request.empty())).wasWarm()).isFalse();

    grant.revoke();

    eventually(() -> host.report(other.invoke(Request.empty())).wasWarm());
  }
}
