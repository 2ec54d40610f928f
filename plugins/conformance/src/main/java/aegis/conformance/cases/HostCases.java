package aegis.conformance.cases;

import static aegis.conformance.trial.ProbeStep.step;
import static aegis.conformance.trial.ViolationException.require;
import static aegis.spi.Feature.FILE_GRANTS;
import static aegis.spi.Feature.SESSIONS;
import static aegis.spi.Feature.SIGNALS;

import aegis.conformance.trial.CheckRun;
import aegis.conformance.trial.ChildHost;
import aegis.conformance.trial.Heartbeat;
import aegis.conformance.trial.KitHost;
import aegis.conformance.trial.LeftoverScan;
import aegis.conformance.trial.Waiter;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;

/** However a host ends, and however hard it has worked, it leaves nothing behind. */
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
            trial -> asked(trial, SIGTERM),
            FILE_GRANTS,
            SESSIONS),
        CheckDefinition.of(
            "Ctrl-C ends the tool, with a grace if the host has signals",
            trial -> asked(trial, SIGINT),
            FILE_GRANTS,
            SESSIONS),
        CheckDefinition.of(
            "calls from 16 threads, some killed, are right and leave nothing behind",
            trial -> crowd(trial, calls)));
  }

  private static LeftoverScan baseline(CheckRun trial) {
    trial.output(trial.offers(FILE_GRANTS) ? trial.tool().write(trial.folder()) : trial.tool());
    return new LeftoverScan(trial.lab());
  }

  /** Sends a host with a beating tool a signal, and requires tool and helpers to end with it. */
  private static ChildHost signalled(CheckRun trial, Heartbeat heart, int signal) throws Exception {
    ChildHost host =
        new ChildHost(
            trial, HeartbeatHost.class, heart.file(), signal == SIGKILL ? SIGTERM : signal);
    boolean beating = heart.goesOn(host::hasEnded);
    require(beating, "the tool did not start in a second host: " + host.words());
    Supplier<List<String>> descendants = host.descendants();
    // A terminal sends Ctrl-C to the whole process group, which may hold the rung's helpers.
    trial.unconfined(step("signal", signal == SIGINT ? -host.pid() : host.pid(), signal));
    require(host.status(Waiter.TO_START) != 0, "the host's status was 0");
    heart.awaitStop("after the host's end");
    Waiter.untilNone("after the host's end", descendants);
    return host;
  }

  private static void killed(CheckRun trial) throws Exception {
    LeftoverScan leftovers = baseline(trial);
    Heartbeat heart = trial.offers(SESSIONS) ? Heartbeat.in(trial) : Heartbeat.watched(trial);
    long pid = signalled(trial, heart, SIGKILL).pid();
    try (KitHost next = KitHost.join(trial.lab().subject(), trial.lab().folder());
        CheckRun again = new CheckRun(next)) {
      again.output(again.tool());
    }
    Waiter.untilNone("after the next start", () -> leftovers.of(pid));
  }

  private static void asked(CheckRun trial, int signal) throws Exception {
    LeftoverScan leftovers = baseline(trial);
    Heartbeat heart = Heartbeat.in(trial);
    long pid = signalled(trial, heart, signal).pid();
    require(
        !trial.offers(SIGNALS) || Files.readString(heart.file()).endsWith(HeartbeatHost.FAREWELL),
        "the tool got no signal, or no time to act on it");
    Waiter.untilNone("after the host's end", () -> leftovers.of(pid));
  }

  private static void crowd(CheckRun trial, int calls) throws Exception {
    LeftoverScan leftovers = baseline(trial);
    ChildHost host = new ChildHost(trial, ConcurrentCallsHost.class, calls);
    int status = host.status(Waiter.TO_START.plus(Waiter.of(Duration.ofSeconds(10L * calls))));
    require(status == 0, host.words());
    Waiter.untilNone("after " + calls + " calls", () -> leftovers.of(host.pid()));
  }
}
