package aegis.conformance.cases;

import static aegis.conformance.trial.ProbeStep.step;
import static aegis.spi.Feature.SESSIONS;

import aegis.api.Outcome;
import aegis.api.Session;
import aegis.conformance.trial.CheckRun;
import aegis.conformance.trial.ChildHost;
import aegis.conformance.trial.Heartbeat;
import aegis.conformance.trial.KitHost;
import aegis.host.config.Tool;
import aegis.spi.Feature;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** A host that runs one beating tool until it is told to stop, and then does as the CLI does. */
final class HeartbeatHost {
  /** What the tool writes, a little while after it gets the signal. */
  static final String FAREWELL = "farewell";

  private static final Duration GRACE = Duration.ofSeconds(30);

  private HeartbeatHost() {}

  /** Takes the heartbeat's file, and the signal to pass on. */
  public static void main(String[] arguments) throws Exception {
    KitHost lab = ChildHost.lab(arguments, 2);
    Heartbeat heart = new Heartbeat(Path.of(arguments[0]));
    int signal = Integer.parseInt(arguments[1]);
    CheckRun trial = new CheckRun(lab);
    // Writes that are held back show nothing, so the beats then come by way of stdout.
    boolean relayed = trial.offers(Feature.STAGED_WRITES);
    Tool.Builder tool =
        trial
            .tool(
                step("write", "%/held", "so that the rung has something to clear up"),
                step("catch", signal),
                relayed ? step("beat", "-") : heart.beat(),
                step("nap", 100),
                relayed ? step("print", 1, FAREWELL) : step("write", heart.file(), FAREWELL))
            .write(heart.file());
    CompletableFuture<Session> session = new CompletableFuture<>();
    Outcome outcome;
    if (trial.offers(SESSIONS)) {
      Runtime.getRuntime().addShutdownHook(new Thread(() -> stop(lab, session.join(), signal)));
      session.complete(trial.open(tool));
      if (relayed) {
        try (OutputStream beats = Files.newOutputStream(heart.file())) {
          session.join().stdout().transferTo(beats);
        }
      }
      outcome = session.join().await();
    } else {
      outcome = trial.call(tool);
    }
    System.out.println(lab.host().report(outcome).detail());
  }

  private static void stop(KitHost lab, Session session, int signal) {
    try (lab) {
      session.signal(signal);
      session.await(GRACE);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
