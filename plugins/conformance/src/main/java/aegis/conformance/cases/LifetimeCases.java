package aegis.conformance.cases;

import static aegis.conformance.harness.ProbeStep.step;
import static aegis.conformance.harness.ViolationException.require;
import static aegis.conformance.harness.ViolationException.requireEqual;
import static aegis.spi.Feature.FILE_GRANTS;
import static aegis.spi.Feature.SESSIONS;
import static aegis.spi.Feature.SYSTEM_PROGRAMS;
import static java.util.Objects.requireNonNull;

import aegis.api.Grant;
import aegis.api.Limit;
import aegis.api.Outcome;
import aegis.api.Request;
import aegis.api.Session;
import aegis.conformance.harness.CheckRun;
import aegis.conformance.harness.Heartbeat;
import aegis.conformance.harness.Waiter;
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
  private static void timeLimit(CheckRun run) throws Exception {
    Heartbeat heartbeat = Heartbeat.watched(run);
    for (int seconds = 1; heartbeat.count() == 0; seconds *= 3) {
      require(seconds < 60, "the helper never started");
      Tool.Builder tool = run.tool(step("helper", heartbeat.file()), step("idle"));
      run.expectLimit(
          run.call(tool.write(heartbeat.file()).limit(Limit.TIME, seconds + "s")), Limit.TIME);
    }
    heartbeat.requireStopped("after the time limit");
  }

  private static void helper(CheckRun run) throws Exception {
    Heartbeat heartbeat = Heartbeat.watched(run);
    Tool.Builder tool =
        run.tool(
            step("helper", heartbeat.file()),
            step("await", heartbeat.file()),
            step("print", 1, "ok\n"));
    requireEqual("stdout", "ok\n", run.output(tool.write(heartbeat.file())));
    heartbeat.requireStopped("after the call");
  }

  private static void revoked(CheckRun run) throws Exception {
    if (run.offers(Feature.STAGED_WRITES) && run.offers(SESSIONS)) {
      StagingCases.revoked(run);
      return;
    }
    Heartbeat heartbeat = Heartbeat.watched(run);
    Grant grant = run.grant(run.tool(heartbeat.beat()).write(heartbeat.file()));
    Future<Outcome> call = Waiter.inBackground(() -> grant.capability().invoke(Request.empty()));
    if (!heartbeat.awaitBeat(call::isDone)) {
      run.expect(call.get(), false, "a tool that keeps writing");
    }
    grant.revoke();
    heartbeat.requireStopped("after the revocation");
    run.expectSevered(call.get());
  }

  private static void race(CheckRun run) throws Exception {
    Heartbeat heartbeat = Heartbeat.in(run);
    long launch = launchNanos(run);
    for (int turn = 0; turn < RACES; turn++) {
      Grant grant = run.grant(run.tool(heartbeat.beat()).write(heartbeat.file()));
      revokeAfter(run, grant, launch * turn / (RACES - 2));
      run.expectSevered(grant.capability().invoke(Request.empty()));
    }
    long beats = heartbeat.count();
    // Wait for one more launch, so that a tool that escaped revocation has time to start writing.
    launchNanos(run);
    heartbeat.requireStopped("after the revocations");
    require(heartbeat.count() == beats, "a tool ran after its revocation");
  }

  /** Makes a call that does nothing, and returns how long it took. */
  static long launchNanos(CheckRun run) {
    Outcome outcome = run.call(run.tool());
    run.expectExit(outcome, 0);
    return run.kitHost().host().report(outcome).elapsed().toNanos();
  }

  /** Calls a tool that never ends, revokes it after this delay, and requires a severed outcome. */
  static void revokeAfter(CheckRun run, Grant grant, long nanos)
      throws InterruptedException, ExecutionException {
    Future<Outcome> call = Waiter.inBackground(() -> grant.capability().invoke(Request.empty()));
    TimeUnit.NANOSECONDS.sleep(nanos);
    grant.revoke();
    run.expectSevered(call.get());
  }

  private static void thread(CheckRun run) throws Exception {
    AtomicReference<Thread> opener = new AtomicReference<>();
    Future<Session> opened =
        Waiter.inBackground(
            () -> {
              opener.set(Thread.currentThread());
              return run.open(run.tool(step("nap", 200), step("cat")));
            });
    Session session = opened.get();
    requireNonNull(opener.get()).join();
    ByteCases.echo(session, "still here");
  }

  private static void killed(CheckRun run) throws Exception {
    Session session = run.open(run.tool(step("cat")));
    ByteCases.echo(session, "running");
    session.kill();
    run.expectSevered(session.await());
    requireEqual("a read after the kill", -1, session.stdout().read());
  }
}
