package aegis.conformance.cases;

import static aegis.conformance.harness.ProbeStep.step;
import static aegis.conformance.harness.ViolationException.require;
import static aegis.spi.Feature.FILE_GRANTS;
import static aegis.spi.Feature.SESSIONS;
import static aegis.spi.Feature.SIGNALS;

import aegis.conformance.harness.CheckRun;
import aegis.conformance.harness.ChildHost;
import aegis.conformance.harness.Heartbeat;
import aegis.conformance.harness.KitHost;
import aegis.conformance.harness.LeftoverScan;
import aegis.conformance.harness.Waiter;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;

/** Checks that a host leaves nothing behind, however it ends and however many calls it has made. */
final class HostCases {
  private static final int SIGINT = 2;
  private static final int SIGKILL = 9;
  private static final int SIGTERM = 15;

  private HostCases() {}

  static List<CheckDefinition> all(int calls) {
    return List.of(
        CheckDefinition.of(
            "a tool dies with a killed host, and the next start clears up",
            HostCases::killed,
            FILE_GRANTS),
        CheckDefinition.of(
            "a host that gets SIGTERM ends its tool, with a grace if it has signals",
            run -> stoppedBySignal(run, SIGTERM),
            FILE_GRANTS,
            SESSIONS),
        CheckDefinition.of(
            "Ctrl-C ends the tool, with a grace if the host has signals",
            run -> stoppedBySignal(run, SIGINT),
            FILE_GRANTS,
            SESSIONS),
        CheckDefinition.of(
            "calls from 16 threads, some killed, are right and leave nothing behind",
            run -> concurrentCalls(run, calls)));
  }

  private static LeftoverScan baseline(CheckRun run) {
    run.output(run.offers(FILE_GRANTS) ? run.tool().write(run.folder()) : run.tool());
    return new LeftoverScan(run.kitHost());
  }

  /**
   * Signals a host that is running a tool, and requires the tool and the rung's helper processes to
   * end with the host.
   */
  private static ChildHost signalled(CheckRun run, Heartbeat heartbeat, int signal)
      throws Exception {
    ChildHost host =
        new ChildHost(
            run, HeartbeatHost.class, heartbeat.file(), signal == SIGKILL ? SIGTERM : signal);
    boolean beating = heartbeat.awaitBeat(host::hasEnded);
    require(beating, "the tool did not start in a second host: " + host.output());
    Supplier<List<String>> descendants = host.descendants();
    // A terminal sends Ctrl-C to the whole process group, which may hold the rung's helpers.
    run.unconfined(step("signal", signal == SIGINT ? -host.pid() : host.pid(), signal));
    require(host.status(Waiter.START_TIMEOUT) != 0, "the host's status was 0");
    heartbeat.awaitStop("after the host's end");
    Waiter.untilNone("after the host's end", descendants);
    return host;
  }

  private static void killed(CheckRun run) throws Exception {
    LeftoverScan leftovers = baseline(run);
    Heartbeat heartbeat = run.offers(SESSIONS) ? Heartbeat.in(run) : Heartbeat.watched(run);
    long pid = signalled(run, heartbeat, SIGKILL).pid();
    try (KitHost next = KitHost.join(run.kitHost().rungUnderTest(), run.kitHost().folder());
        CheckRun again = new CheckRun(next)) {
      again.output(again.tool());
    }
    Waiter.untilNone("after the next start", () -> leftovers.of(pid));
  }

  private static void stoppedBySignal(CheckRun run, int signal) throws Exception {
    LeftoverScan leftovers = baseline(run);
    Heartbeat heartbeat = Heartbeat.in(run);
    long pid = signalled(run, heartbeat, signal).pid();
    require(
        !run.offers(SIGNALS)
            || Files.readString(heartbeat.file()).endsWith(HeartbeatHost.FINAL_OUTPUT),
        "the tool got no signal, or no time to act on it");
    Waiter.untilNone("after the host's end", () -> leftovers.of(pid));
  }

  private static void concurrentCalls(CheckRun run, int calls) throws Exception {
    LeftoverScan leftovers = baseline(run);
    ChildHost host = new ChildHost(run, ConcurrentCallsHost.class, calls);
    int status = host.status(Waiter.START_TIMEOUT.plus(Waiter.of(Duration.ofSeconds(10L * calls))));
    require(status == 0, host.output());
    Waiter.untilNone("after " + calls + " calls", () -> leftovers.of(host.pid()));
  }
}
