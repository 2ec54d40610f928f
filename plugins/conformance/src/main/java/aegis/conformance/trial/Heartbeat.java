package aegis.conformance.trial;

import aegis.spi.Feature;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.BooleanSupplier;

/** A granted file that a probe appends to every 10 ms. It shows life even inside a VM. */
public record Heartbeat(Path file) {
  /** Silence cannot be waited for, only watched. A busy machine can hide a beat, not feign one. */
  private static final long WATCH_MILLIS = 250;

  public static Heartbeat in(CheckRun trial) throws IOException {
    return new Heartbeat(Files.createTempFile(trial.folder(), "beat", ""));
  }

  /** As {@link #in}, for a check that cannot do without seeing beats while the tool runs. */
  public static Heartbeat watched(CheckRun trial) throws IOException {
    if (trial.offers(Feature.STAGED_WRITES)) {
      throw new InconclusiveException(
          "the rung holds writes back, so the kit cannot watch the tool live");
    }
    return in(trial);
  }

  public ProbeStep beat() {
    return ProbeStep.step("beat", file);
  }

  public long count() {
    return file.toFile().length();
  }

  /** Waits for one more beat, unless the tool has ended. Returns whether one came. */
  public boolean goesOn(BooleanSupplier ended) throws InterruptedException {
    long before = count();
    return Waiter.until(Waiter.TO_START, () -> count() > before || ended.getAsBoolean())
        && count() > before;
  }

  /** Fails the check unless whatever beat is dead already. */
  public void requireStopped(String when) throws InterruptedException {
    long before = count();
    for (ProcessHandle process : HostProcesses.probesNaming(file)) {
      throw new ViolationException(
          when + ", " + HostProcesses.describe(process) + " was still alive");
    }
    Thread.sleep(WATCH_MILLIS);
    ViolationException.require(count() == before, when + ", the tool went on writing");
  }

  /** Fails the check unless whatever beat dies soon. */
  public void awaitStop(String when) throws InterruptedException {
    long began = System.nanoTime();
    while (System.nanoTime() - began < Waiter.TO_GO.toNanos()) {
      long before = count();
      Thread.sleep(WATCH_MILLIS);
      if (count() == before && HostProcesses.probesNaming(file).isEmpty()) {
        return;
      }
    }
    throw new ViolationException(when + ", the tool lived on");
  }
}
