package aegis.host.call;

import aegis.api.Limit;
import aegis.api.Limits;
import aegis.api.Outcome;
import aegis.host.binding.Plan;
import aegis.host.thread.Workers;
import aegis.spi.Exit;
import aegis.spi.Launch;
import aegis.spi.RungException;
import aegis.spi.Running;
import aegis.spi.Sandbox;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Supervises one sandbox from preparation to outcome. The first verdict wins. All of the rung's
 * code runs on the host's threads, so a rung that hangs cannot hold the caller.
 */
public final class Call {
  private static final Logger LOG = LoggerFactory.getLogger(Call.class);
  private static final Duration TO_PREPARE = Duration.ofMinutes(2);
  static final Duration TO_DIE = Duration.ofSeconds(20);

  private final Plan plan;
  private final Limits limits;
  private final Workers workers;
  private final Sink stdout;
  private final Sink stderr;
  private final long began = System.nanoTime();
  private final CompletableFuture<Optional<Running>> started = new CompletableFuture<>();
  private final CompletableFuture<Outcome> outcome = new CompletableFuture<>();
  private final CompletableFuture<Void> released = new CompletableFuture<>();

  private final List<Future<?>> timers = new ArrayList<>();
  private @Nullable Verdict verdict;
  private @Nullable Sandbox sandbox;
  private boolean finished;

  Call(Plan plan, Limits limits, Workers workers, Sink stdout, Sink stderr) {
    this.plan = plan;
    this.limits = limits;
    this.workers = workers;
    this.stdout = stdout;
    this.stderr = stderr;
  }

  /** Completes when the tool is dead and its output delivered. */
  public CompletableFuture<Outcome> outcome() {
    return outcome;
  }

  /** Completes when the sandbox, if there was one, has been freed too. */
  public CompletableFuture<Void> released() {
    return released;
  }

  /** Completes with the tool once it runs, or with nothing if it never will. */
  CompletableFuture<Optional<Running>> started() {
    return started;
  }

  /** Runs the call in the background, unless it has been ended already. */
  void begin(Launch launch, Consumer<OutputStream> feeder) {
    workers.execute(() -> supervise(launch, feeder));
  }

  /** Ends the call with this verdict after a delay, unless it is over by then. */
  public synchronized Future<?> endAfter(Duration delay, Verdict reason) {
    if (finished) {
      return outcome;
    }
    Future<?> timer = workers.after(delay, () -> end(reason));
    timers.add(timer);
    return timer;
  }

  /** Ends the call, unless it has a verdict. This does not wait; {@link #outcome} does. */
  public void end(Verdict reason) {
    Sandbox victim;
    synchronized (this) {
      if (verdict != null) {
        return;
      }
      verdict = reason;
      victim = sandbox;
      if (victim != null) {
        Verdict stuck = Verdict.failed(plan.rung() + " did not end the tool when told to");
        timers.add(workers.after(TO_DIE, () -> finish(stuck)));
      }
    }
    if (victim == null) {
      finish(reason);
      return;
    }
    if (reason.kind() == Verdict.Kind.SEVERED) {
      stdout.finish(false);
      stderr.finish(false);
    }
    stdout.drain();
    stderr.drain();
    workers.execute(() -> guarded("kill", victim::kill));
  }

  private void supervise(Launch launch, Consumer<OutputStream> feeder) {
    Sandbox prepared = null;
    Verdict natural;
    try {
      Future<?> deadline =
          endAfter(TO_PREPARE, Verdict.failed(plan.rung() + " made no sandbox in two minutes"));
      prepared = plan.rung().prepare(plan.spec());
      natural = adopt(prepared) ? run(prepared, launch, feeder, deadline) : null;
    } catch (Throwable failure) {
      LOG.debug("{} failed on {}", plan.tool(), plan.rung(), failure);
      if (prepared != null) {
        guarded("kill", prepared::kill);
      }
      natural = Verdict.of(failure, plan.rung());
    }
    if (natural != null) {
      finish(settle(natural));
    }
    if (prepared != null) {
      guarded("close", prepared::close);
    }
    released.complete(null);
  }

  /** Tells whether the call may go on. From here, ending it kills the sandbox. */
  private synchronized boolean adopt(Sandbox prepared) {
    sandbox = prepared;
    return verdict == null;
  }

  private synchronized Verdict settle(Verdict natural) {
    if (verdict == null) {
      verdict = natural;
    }
    return verdict;
  }

  private Verdict run(
      Sandbox prepared, Launch launch, Consumer<OutputStream> feeder, Future<?> deadline)
      throws RungException, InterruptedException {
    Running running = prepared.start(launch);
    deadline.cancel(false);
    limits.time().ifPresent(time -> endAt(Limit.TIME, time));
    started.complete(Optional.of(running));
    AtomicLong allowance = new AtomicLong(limits.output().orElse(Long.MAX_VALUE));
    CountDownLatch pumps = new CountDownLatch(2);
    workers.execute(() -> feeder.accept(running.stdin()));
    pump(running::stdout, stdout, allowance, pumps);
    pump(running::stderr, stderr, allowance, pumps);
    Exit exit = running.await();
    stdout.drain();
    stderr.drain();
    pumps.await();
    return Verdict.of(exit, limits);
  }

  @SuppressWarnings("FutureReturnValueIgnored") // Every timer is cancelled when the call finishes.
  private void endAt(Limit limit, Duration delay) {
    endAfter(delay, Verdict.of(Exit.atLimit(limit), limits));
  }

  private void pump(
      Supplier<InputStream> source, Sink sink, AtomicLong allowance, CountDownLatch pumps) {
    Pump pump =
        new Pump(sink, allowance, () -> end(Verdict.of(Exit.atLimit(Limit.OUTPUT), limits)));
    workers.execute(
        () -> {
          try {
            pump.carry(source.get());
          } catch (Throwable failure) {
            end(Verdict.of(failure, plan.rung()));
          } finally {
            pumps.countDown();
          }
        });
  }

  private void finish(Verdict last) {
    synchronized (this) {
      if (finished) {
        return;
      }
      finished = true;
      timers.forEach(timer -> timer.cancel(false));
    }
    boolean keep = last.kind() != Verdict.Kind.SEVERED;
    stdout.finish(keep);
    stderr.finish(keep);
    Duration elapsed = Duration.ofNanos(System.nanoTime() - began);
    LOG.debug("{} on {}: {}", plan.tool(), plan.rung(), last.detail());
    try {
      outcome.complete(last.toOutcome(plan, elapsed, stdout.collected(), stderr.collected()));
    } catch (OutOfMemoryError e) {
      Verdict tooMuch = Verdict.failed("the output does not fit the heap. Lower the output limit");
      outcome.complete(tooMuch.toOutcome(plan, elapsed, new byte[0], new byte[0]));
    }
    started.complete(Optional.empty());
  }

  private void guarded(String deed, Runnable code) {
    try {
      code.run();
    } catch (Throwable failure) {
      LOG.warn("{} could not {} a sandbox", plan.rung(), deed, failure);
    }
  }
}
