package aegis.conformance.cases;

import static aegis.conformance.trial.ProbeStep.step;
import static aegis.conformance.trial.ViolationException.require;
import static aegis.conformance.trial.ViolationException.requireEqual;
import static aegis.spi.Feature.FILE_GRANTS;
import static aegis.spi.Feature.SESSIONS;
import static aegis.spi.Feature.SYSTEM_PROGRAMS;
import static java.util.Objects.requireNonNull;

import aegis.api.Grant;
import aegis.api.Limit;
import aegis.api.Outcome;
import aegis.api.Request;
import aegis.api.Session;
import aegis.conformance.trial.CheckRun;
import aegis.conformance.trial.Heartbeat;
import aegis.conformance.trial.Waiter;
import aegis.host.config.Tool;
import aegis.spi.Feature;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;

/** A tool lives exactly as long as its call. */
final class LifetimeCases {
  private static final int RACES = 8;

  private LifetimeCases() {}

  static List<CheckDefinition> all() {
    return List.of(
        CheckDefinition.of(
            "the time limit ends a helper that left the session",
            LifetimeCases::timeLimit,
            SYSTEM_PROGRAMS,
            FILE_GRANTS),
        CheckDefinition.of(
            "a helper that outlives the tool is killed, not waited for",
            LifetimeCases::helper,
            SYSTEM_PROGRAMS,
            FILE_GRANTS),
        CheckDefinition.of("revoking kills a call in flight", LifetimeCases::revoked, FILE_GRANTS),
        CheckDefinition.of(
            "nothing survives a revocation that races with the launch",
            LifetimeCases::race,
            FILE_GRANTS),
        CheckDefinition.of(
            "a session outlives the thread that opened it", LifetimeCases::thread, SESSIONS),
        CheckDefinition.of("killing a session severs it", LifetimeCases::killed, SESSIONS));
  }

  /** On a slow rung the helper may not have started within a second, which would show nothing. */
  private static void timeLimit(CheckRun trial) throws Exception {
    Heartbeat heart = Heartbeat.watched(trial);
    for (int seconds = 1; heart.count() == 0; seconds *= 3) {
      require(seconds < 60, "the helper never started");
      Tool.Builder tool = trial.tool(step("helper", heart.file()), step("idle"));
      trial.expectLimit(
          trial.call(tool.write(heart.file()).limit(Limit.TIME, seconds + "s")), Limit.TIME);
    }
    heart.requireStopped("after the time limit");
  }

  private static void helper(CheckRun trial) throws Exception {
    Heartbeat heart = Heartbeat.watched(trial);
    Tool.Builder tool =
        trial.tool(
            step("helper", heart.file()), step("await", heart.file()), step("print", 1, "ok\n"));
    requireEqual("stdout", "ok\n", trial.output(tool.write(heart.file())));
    heart.requireStopped("after the call");
  }

  private static void revoked(CheckRun trial) throws Exception {
    if (trial.offers(Feature.STAGED_WRITES) && trial.offers(SESSIONS)) {
      StagingCases.revoked(trial);
      return;
    }
    Heartbeat heart = Heartbeat.watched(trial);
    Grant grant = trial.grant(trial.tool(heart.beat()).write(heart.file()));
    Future<Outcome> call = Waiter.inBackground(() -> grant.capability().invoke(Request.empty()));
    if (!heart.goesOn(call::isDone)) {
      trial.expect(call.get(), false, "a tool that keeps writing");
    }
    grant.revoke();
    heart.requireStopped("after the revocation");
    trial.expectSevered(call.get());
  }

  private static void race(CheckRun trial) throws Exception {
    Heartbeat heart = Heartbeat.in(trial);
    long launch = launchNanos(trial);
    for (int turn = 0; turn < RACES; turn++) {
      Grant grant = trial.grant(trial.tool(heart.beat()).write(heart.file()));
      revokeAfter(trial, grant, launch * turn / (RACES - 2));
      trial.expectSevered(grant.capability().invoke(Request.empty()));
    }
    long beats = heart.count();
    // A launch that got away needs as long as any other to show itself.
    launchNanos(trial);
    heart.requireStopped("after the revocations");
    require(heart.count() == beats, "a tool ran after its revocation");
  }

  /** Makes a call that does nothing, and returns how long it took. */
  static long launchNanos(CheckRun trial) {
    Outcome outcome = trial.call(trial.tool());
    trial.expectExit(outcome, 0);
    return trial.lab().host().report(outcome).elapsed().toNanos();
  }

  /** Calls a tool that would not end, revokes it at a chosen moment, and requires it severed. */
  static void revokeAfter(CheckRun trial, Grant grant, long nanos)
      throws InterruptedException, ExecutionException {
    Future<Outcome> call = Waiter.inBackground(() -> grant.capability().invoke(Request.empty()));
    TimeUnit.NANOSECONDS.sleep(nanos);
    grant.revoke();
    trial.expectSevered(call.get());
  }

  private static void thread(CheckRun trial) throws Exception {
    AtomicReference<Thread> opener = new AtomicReference<>();
    Future<Session> opened =
        Waiter.inBackground(
            () -> {
              opener.set(Thread.currentThread());
              return trial.open(trial.tool(step("nap", 200), step("cat")));
            });
    Session session = opened.get();
    requireNonNull(opener.get()).join();
    ByteCases.echo(session, "still here");
  }

  private static void killed(CheckRun trial) throws Exception {
    Session session = trial.open(trial.tool(step("cat")));
    ByteCases.echo(session, "running");
    session.kill();
    trial.expectSevered(session.await());
    requireEqual("a read after the kill", -1, session.stdout().read());
  }
}
