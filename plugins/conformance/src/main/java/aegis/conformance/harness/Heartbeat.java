package aegis.conformance.harness;

import aegis.spi.Feature;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.BooleanSupplier;

/**
 * A granted file that a probe appends to every 10 ms. It shows that the probe is alive, even inside
 * a VM.
 */
public record Heartbeat(Path file) {
  /**
   * How long to watch for further beats. A busy machine may delay a beat past this time, but cannot
   * cause a false one, so a correct rung never fails.
   */
  private static final long WATCH_MILLIS = 250;

  public static Heartbeat in(CheckRun run) throws IOException {
    return new Heartbeat(Files.createTempFile(run.folder(), "beat", ""));
  }

  /** As {@link #in}, but skips the check if the rung does not show writes while the tool runs. */
  public static Heartbeat watched(CheckRun run) throws IOException {
    if (run.offers(Feature.STAGED_WRITES)) {
      throw new InconclusiveException(
          "the rung holds writes back, so the kit cannot watch the tool live");
    }
    return in(run);
  }

  public ProbeStep beat() {
    return ProbeStep.step("beat", file);
  }

  public long count() {
    return file.toFile().length();
  }

  /** Waits for one more beat, unless the tool has ended. Returns whether one came. */
  public boolean awaitBeat(BooleanSupplier ended) throws InterruptedException {
    long before = count();
    return Waiter.until(Waiter.START_TIMEOUT, () -> count() > before || ended.getAsBoolean())
        && count() > before;
  }

  /** Fails the check unless the process that wrote the beats is already dead. */
  public void requireStopped(String when) throws InterruptedException {
    long before = count();
    for (ProcessHandle process : HostProcesses.probesUsing(file)) {
      throw new ViolationException(
          when + ", " + HostProcesses.describe(process) + " was still alive");
    }
    Thread.sleep(WATCH_MILLIS);
    ViolationException.require(count() == before, when + ", the tool went on writing");
  }

  /** Fails the check unless the process that writes the beats dies soon. */
  public void awaitStop(String when) throws InterruptedException {
    long began = System.nanoTime();
    while (System.nanoTime() - began < Waiter.CLEANUP_TIMEOUT.toNanos()) {
      long before = count();
      Thread.sleep(WATCH_MILLIS);
      if (count() == before && HostProcesses.probesUsing(file).isEmpty()) {
        return;
      }
    }
    throw new ViolationException(when + ", the tool lived on");
  }
}
