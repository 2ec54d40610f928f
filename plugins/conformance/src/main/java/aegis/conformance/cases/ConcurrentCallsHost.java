package aegis.conformance.cases;

import static aegis.conformance.harness.ProbeStep.step;
import static aegis.conformance.harness.ViolationException.requireEqual;
import static aegis.spi.Feature.FILE_GRANTS;
import static java.util.Objects.requireNonNull;

import aegis.api.Grant;
import aegis.api.Limits;
import aegis.api.Outcome;
import aegis.api.Request;
import aegis.conformance.harness.CheckRun;
import aegis.conformance.harness.ChildHost;
import aegis.conformance.harness.KitHost;
import aegis.conformance.harness.LeftoverScan;
import aegis.conformance.harness.ProbeStep;
import aegis.conformance.harness.ViolationException;
import aegis.conformance.harness.Waiter;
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

  private final CheckRun run;
  private final Path shared;
  private final AtomicInteger nextCall = new AtomicInteger();

  /**
   * How long the latest call took under this load. Kills are spread at random over twice that time.
   */
  private volatile long lastCallNanos;

  private ConcurrentCallsHost(CheckRun run) throws IOException {
    this.run = run;
    shared = run.folder("shared");
    lastCallNanos = LifetimeCases.launchNanos(run);
  }

  /** Takes the number of calls. Prints what went wrong, if anything did. */
  public static void main(String[] arguments) throws IOException, InterruptedException {
    try (KitHost kitHost = ChildHost.kitHost(arguments, 1);
        CheckRun run = new CheckRun(kitHost)) {
      new ConcurrentCallsHost(run).run(Integer.parseInt(arguments[0]));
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
    callAndVerify(-1);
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
    for (int number = nextCall.getAndIncrement();
        number < calls;
        number = nextCall.getAndIncrement()) {
      if (number % KILL_EVERY == KILL_EVERY - 1) {
        LifetimeCases.revokeAfter(
            run, grant(step("idle")), ThreadLocalRandom.current().nextLong(2 * lastCallNanos));
      } else {
        callAndVerify(number);
      }
    }
    return true;
  }

  private void callAndVerify(int number) throws IOException {
    String text = "call " + number;
    Path file = shared.resolve(text);
    boolean writes = run.offers(FILE_GRANTS);
    Grant grant = writes ? grant(step("write", file, text), step("cat")) : grant(step("cat"));
    Outcome outcome = grant.capability().invoke(Request.of(text));
    requireEqual("a reply", (writes ? "ok \n" : "") + text, run.output(outcome));
    if (writes) {
      requireEqual("a file in the shared folder", text, Files.readString(file));
    }
    lastCallNanos = run.kitHost().host().report(outcome).elapsed().toNanos();
  }

  private Grant grant(ProbeStep... steps) {
    Tool.Builder tool =
        run.tool(steps).limits(Limits.unset().withTime(Waiter.START_TIMEOUT.multipliedBy(2)));
    return run.grant(run.offers(FILE_GRANTS) ? tool.write(shared) : tool);
  }
}
