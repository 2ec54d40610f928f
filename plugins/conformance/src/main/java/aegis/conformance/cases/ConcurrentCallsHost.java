package aegis.conformance.cases;

import static aegis.conformance.trial.ProbeStep.step;
import static aegis.conformance.trial.ViolationException.requireEqual;
import static aegis.spi.Feature.FILE_GRANTS;
import static java.util.Objects.requireNonNull;

import aegis.api.Grant;
import aegis.api.Limits;
import aegis.api.Outcome;
import aegis.api.Request;
import aegis.conformance.trial.CheckRun;
import aegis.conformance.trial.ChildHost;
import aegis.conformance.trial.KitHost;
import aegis.conformance.trial.LeftoverScan;
import aegis.conformance.trial.ProbeStep;
import aegis.conformance.trial.ViolationException;
import aegis.conformance.trial.Waiter;
import aegis.host.config.Tool;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

/** A host that makes many calls at once, and then counts what it still holds. */
final class ConcurrentCallsHost {
  private static final int THREADS = 16;
  private static final int KILL_EVERY = 4;

  private final CheckRun trial;
  private final Path shared;
  private final AtomicInteger made = new AtomicInteger();

  /** The latest time that a whole call took in the crowd, so that kills fall all through one. */
  private volatile long span;

  private ConcurrentCallsHost(CheckRun trial) throws IOException {
    this.trial = trial;
    shared = trial.folder("shared");
    span = LifetimeCases.launchNanos(trial);
  }

  /** Takes the number of calls. Prints what went wrong, if anything did. */
  public static void main(String[] arguments) throws IOException, InterruptedException {
    try (KitHost lab = ChildHost.lab(arguments, 1);
        CheckRun trial = new CheckRun(lab)) {
      new ConcurrentCallsHost(trial).run(Integer.parseInt(arguments[0]));
    } catch (ExecutionException e) {
      fail(requireNonNull(e.getCause()));
    } catch (ViolationException e) {
      fail(e);
    }
  }

  @SuppressWarnings("SystemExitOutsideMain") // Only main calls it.
  private static void fail(Throwable failure) {
    System.out.println(
        failure instanceof ViolationException ? failure.getMessage() : failure.toString());
    System.exit(1);
  }

  private void run(int calls) throws IOException, InterruptedException, ExecutionException {
    answered(-1);
    List<String> before = LeftoverScan.held();
    List<Future<Boolean>> threads =
        Stream.generate(() -> Waiter.inBackground(() -> work(calls))).limit(THREADS).toList();
    for (Future<Boolean> thread : threads) {
      thread.get();
    }
    // A rung may replace a helper or a channel that it keeps, so only growth is a leak.
    Waiter.untilNone(
        "after " + calls + " calls",
        () -> {
          List<String> now = new ArrayList<>(LeftoverScan.held());
          if (now.size() <= before.size()) {
            return List.of();
          }
          before.forEach(now::remove);
          return now;
        });
  }

  private boolean work(int calls) throws IOException, InterruptedException, ExecutionException {
    for (int number = made.getAndIncrement(); number < calls; number = made.getAndIncrement()) {
      if (number % KILL_EVERY == KILL_EVERY - 1) {
        LifetimeCases.revokeAfter(
            trial, grant(step("idle")), ThreadLocalRandom.current().nextLong(2 * span));
      } else {
        answered(number);
      }
    }
    return true;
  }

  private void answered(int number) throws IOException {
    String words = "call " + number;
    Path file = shared.resolve(words);
    boolean writes = trial.offers(FILE_GRANTS);
    Grant grant = writes ? grant(step("write", file, words), step("cat")) : grant(step("cat"));
    Outcome outcome = grant.capability().invoke(Request.of(words));
    requireEqual("a reply", (writes ? "ok \n" : "") + words, trial.output(outcome));
    if (writes) {
      requireEqual("a file in the shared folder", words, Files.readString(file));
    }
    span = trial.lab().host().report(outcome).elapsed().toNanos();
  }

  private Grant grant(ProbeStep... steps) {
    Tool.Builder tool =
        trial.tool(steps).limits(Limits.unset().withTime(Waiter.TO_START.multipliedBy(2)));
    return trial.grant(trial.offers(FILE_GRANTS) ? tool.write(shared) : tool);
  }
}
