package aegis.conformance.cases;

import static aegis.conformance.harness.ProbeStep.step;
import static aegis.spi.Feature.SESSIONS;

import aegis.api.Outcome;
import aegis.api.Session;
import aegis.conformance.harness.CheckRun;
import aegis.conformance.harness.ChildHost;
import aegis.conformance.harness.Heartbeat;
import aegis.conformance.harness.KitHost;
import aegis.host.config.Tool;
import aegis.spi.Feature;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/**
 * A host that runs one tool that writes heartbeats. When the host is told to stop, it forwards the
 * signal and waits for the tool, as the command line does.
 */
final class HeartbeatHost {
  /** What the tool writes, a little while after it gets the signal. */
  static final String FINAL_OUTPUT = "farewell";

  private static final Duration GRACE = Duration.ofSeconds(30);

  private HeartbeatHost() {}

  /** Takes the heartbeat's file, and the signal to pass on. */
  public static void main(String[] arguments) throws Exception {
    KitHost kitHost = ChildHost.kitHost(arguments, 2);
    Heartbeat heartbeat = new Heartbeat(Path.of(arguments[0]));
    int signal = Integer.parseInt(arguments[1]);
    CheckRun run = new CheckRun(kitHost);
    // Staged writes are not visible while the tool runs, so the beats are then relayed by stdout.
    boolean relayed = run.offers(Feature.STAGED_WRITES);
    Tool.Builder tool =
        run.tool(
                step("write", "%/held", "so that the rung has something to clear up"),
                step("catch", signal),
                relayed ? step("beat", "-") : heartbeat.beat(),
                step("nap", 100),
                relayed
                    ? step("print", 1, FINAL_OUTPUT)
                    : step("write", heartbeat.file(), FINAL_OUTPUT))
            .write(heartbeat.file());
    CompletableFuture<Session> session = new CompletableFuture<>();
    Outcome outcome;
    if (run.offers(SESSIONS)) {
      Runtime.getRuntime().addShutdownHook(new Thread(() -> stop(kitHost, session.join(), signal)));
      session.complete(run.open(tool));
      if (relayed) {
        try (OutputStream beats = Files.newOutputStream(heartbeat.file())) {
          session.join().stdout().transferTo(beats);
        }
      }
      outcome = session.join().await();
    } else {
      outcome = run.call(tool);
    }
    System.out.println(kitHost.host().report(outcome).detail());
  }

  private static void stop(KitHost kitHost, Session session, int signal) {
    try (kitHost) {
      session.signal(signal);
      session.await(GRACE);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
