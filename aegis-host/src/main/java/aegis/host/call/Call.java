package aegis.host.call;

import static java.util.Objects.requireNonNull;

import aegis.api.Limit;
import aegis.api.Limits;
import aegis.api.Outcome;
import aegis.api.Request;
import aegis.host.pool.SandboxPool;
import aegis.host.resolve.ResolvedTool;
import aegis.host.thread.Timeouts;
import aegis.host.thread.Workers;
import aegis.spi.Exit;
import aegis.spi.Feature;
import aegis.spi.Launch;
import aegis.spi.ProgramException;
import aegis.spi.RungException;
import aegis.spi.Running;
import aegis.spi.Sandbox;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.LongPredicate;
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

  /**
   * A call that lasts has its sandbox replaced while it runs. A short one is not slowed by that.
   */
  private static final Duration BEFORE_REFILL = Duration.ofMillis(50);

  private final ResolvedTool plan;
  private final Limits limits;
  private final Workers workers;
  private final @Nullable SandboxPool pool;
  private final Witness witness;
  private final AtomicLong bytesIn = new AtomicLong();
  private final AtomicLong bytesOut = new AtomicLong();
  private final AtomicLong bytesErr = new AtomicLong();
  private final OutputSink stdout;
  private final OutputSink stderr;
  private final LongPredicate reserve;
  private final long began = System.nanoTime();
  private final CompletableFuture<Optional<Running>> started = new CompletableFuture<>();
  private final CompletableFuture<Outcome> outcome = new CompletableFuture<>();
  private final CompletableFuture<Void> released = new CompletableFuture<>();

  private final List<Future<?>> timers = new ArrayList<>();
  private @Nullable Verdict verdict;
  private @Nullable Sandbox sandbox;
  private @Nullable Thread supervisor;
  private boolean finished;
  private volatile boolean launched;
  private volatile boolean warm;

  Call(
      ResolvedTool plan,
      Limits limits,
      Workers workers,
      @Nullable SandboxPool pool,
      Witness witness,
      OutputSink stdout,
      OutputSink stderr,
      LongPredicate reserve) {
    this.reserve = reserve;
    this.pool = pool;
    this.witness = witness;
    this.plan = plan;
    this.limits = limits;
    this.workers = workers;
    this.stdout = stdout;
    this.stderr = stderr;
  }

  public Limits limits() {
    return limits;
  }

  /** Counts bytes that were handed over for the tool's stdin. */
  void countInput(long bytes) {
    bytesIn.addAndGet(bytes);
  }

  /** Counts a request's input, and returns it. */
  InputStream counted(Request request) {
    InputStream input = request.input();
    try {
      countInput(input.available());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return input;
  }

  /** Ends a call that will never begin. */
  public void forgo(Verdict reason) {
    finish(settle(reason));
    outcome.join();
    released.complete(null);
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

  /** Tells whether the rung was told to start the tool, so that the outcome may depend on it. */
  public boolean hasStarted() {
    return launched;
  }

  /** Runs the call in the background, unless it has been ended already. */
  void begin(Launch launch, Consumer<OutputStream> feeder) {
    try {
      workers.execute(() -> supervise(launch, feeder));
    } catch (OutOfMemoryError noThread) {
      forgo(Verdict.of(noThread, plan.rung()));
    }
  }

  /** Waits for a step of the call. An interrupt severs the call, and stays set. */
  public <T> T await(CompletableFuture<T> step) {
    try {
      return step.get();
    } catch (InterruptedException e) {
      end(Verdict.severed("the caller was interrupted"));
      outcome.join();
      Thread.currentThread().interrupt();
      return step.join();
    } catch (ExecutionException e) {
      throw new IllegalStateException("the call has no outcome", e);
    }
  }

  /** Ends the call with this verdict after a delay, unless it is over by then. */
  public void endAfter(Duration delay, Verdict reason) {
    after(delay, () -> end(reason));
  }

  private synchronized void after(Duration delay, Runnable task) {
    if (!finished) {
      timers.add(workers.atDeadline(delay, task));
    }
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
    }
    if (victim == null) {
      workers.executeUrgently(() -> finish(reason));
      return;
    }
    workers.executeUrgently(() -> guarded("kill", victim::kill));
    witness.ending();
    after(workers.patience().toDie(), this::abandon);
    if (reason.kind() == Verdict.Kind.SEVERED) {
      stdout.finish(false);
      stderr.finish(false);
    }
    stdout.drain();
    stderr.drain();
  }

  /** Tells whether the call has a verdict, so that nothing more may reach its tool. */
  public synchronized boolean isEnding() {
    return verdict != null;
  }

  /** The tool may be alive, so no outcome but a failure is true. */
  private void abandon() {
    finish(Verdict.failed(plan.rung() + " did not end the tool when told to"));
    stopWaitingForRung();
  }

  /** Frees the call's place, which a rung that ignores interrupts would otherwise keep for good. */
  private void stopWaitingForRung() {
    interruptSupervisor();
    released.complete(null);
  }

  private void endIfNotStarted() {
    Duration extension = plan.rung().context().extension();
    if (!started.isDone() && !extension.isNegative()) {
      after(extension, this::endIfNotStarted);
    } else if (!started.isDone()) {
      long seconds = workers.patience().toPrepare().toSeconds();
      end(
          Verdict.failed(
              "%s did not start the tool within %d s. %s"
                  .formatted(plan.rung(), seconds, Timeouts.ADVICE)));
      stopWaitingForRung();
    }
  }

  /** Frees the thread from a rung that hangs, so that the sandbox still gets closed. */
  private synchronized void interruptSupervisor() {
    if (supervisor != null) {
      supervisor.interrupt();
    }
  }

  private void supervise(Launch launch, Consumer<OutputStream> feeder) {
    Sandbox prepared = null;
    try {
      if (takeOver()) {
        after(workers.patience().toPrepare(), this::endIfNotStarted);
        prepared = pool == null ? null : pool.take().orElse(null);
        Running running = prepared == null ? null : startWarm(prepared, launch);
        if (running == null && (prepared == null || disown())) {
          Sandbox dead = prepared;
          prepared = null;
          if (dead != null) {
            guarded("close", dead::close);
          }
          prepared = plan.rung().prepare(plan.spec());
          running = adopt(prepared) ? start(prepared, launch) : null;
        }
        if (running != null) {
          finish(commit(settle(run(running, feeder))));
        } else {
          finish(settle(Verdict.KILLED));
        }
      }
    } catch (Throwable failure) {
      LOG.debug("{} failed on {}", plan.tool(), plan.rung(), failure);
      stepDown();
      Verdict last = settleFailure(failure);
      if (prepared != null) {
        after(workers.patience().toDie(), this::abandon);
        guarded("kill", prepared::kill);
      }
      finish(last);
    } finally {
      stepDown();
      if (pool != null && started.getNow(Optional.empty()).isPresent()) {
        pool.fill();
      }
      if (prepared != null) {
        guarded("close", prepared::close);
      }
      released.complete(null);
    }
  }

  /** Starts the tool, unless the call has been ended or the sandbox died while it waited. */
  private @Nullable Running startWarm(Sandbox spare, Launch launch) throws ProgramException {
    try {
      Running running = adopt(spare) ? start(spare, launch) : null;
      warm = true;
      return running;
    } catch (ProgramException e) {
      throw e;
    } catch (RungException e) {
      LOG.debug("A sandbox of {} failed after it had waited", plan.rung(), e);
      return null;
    }
  }

  private static Running start(Sandbox prepared, Launch launch) throws RungException {
    return requireNonNull(prepared.start(launch), "the rung started nothing");
  }

  /** Lets go of a sandbox that ran nothing, and tells whether the call needs another. */
  private synchronized boolean disown() {
    sandbox = null;
    return verdict == null;
  }

  /** Tells whether the call still needs a sandbox. */
  private synchronized boolean takeOver() {
    supervisor = Thread.currentThread();
    return verdict == null;
  }

  /** From here no interrupt comes, and one that came does not spoil the rung's cleaning up. */
  private synchronized void stepDown() {
    supervisor = null;
    Thread.interrupted();
  }

  /** Tells whether the call may go on. From here, ending it kills the sandbox. */
  private synchronized boolean adopt(Sandbox prepared) {
    sandbox = prepared;
    launched = verdict == null;
    return launched;
  }

  private synchronized Verdict settle(Verdict natural) {
    if (verdict == null) {
      verdict = natural;
    }
    return verdict;
  }

  /** When a sandbox breaks, so do its streams, and often first. Only the rung knows why it did. */
  private synchronized Verdict settleFailure(Throwable failure) {
    boolean ran = started.isDone();
    if (ran
        && failure instanceof RungException
        && verdict != null
        && verdict.kind() == Verdict.Kind.FAILED) {
      verdict = null;
    }
    return settle(Verdict.of(failure, plan.rung()));
  }

  private Verdict run(Running running, Consumer<OutputStream> feeder)
      throws RungException, InterruptedException {
    if (pool != null) {
      after(BEFORE_REFILL, pool::fill);
    }
    limits.time().ifPresent(time -> after(time, () -> endAt(Limit.TIME)));
    started.complete(Optional.of(running));
    AtomicLong allowance = new AtomicLong(limits.output().orElse(Long.MAX_VALUE));
    CountDownLatch pumps = new CountDownLatch(2);
    workers.execute(() -> endOnFailure(() -> feeder.accept(running.stdin())));
    pump(running::stdout, stdout, allowance, bytesOut, pumps);
    pump(running::stderr, stderr, allowance, bytesErr, pumps);
    Exit exit = requireNonNull(running.await(), "the rung did not say how the tool ended");
    stdout.drain();
    stderr.drain();
    pumps.await();
    return Verdict.of(exit, limits);
  }

  /** The verdict is final by now, so no limit or revocation can come between it and the writes. */
  private Verdict commit(Verdict settled) {
    if (settled.kind() != Verdict.Kind.COMPLETED || !plan.rung().offers(Feature.STAGED_WRITES)) {
      return settled;
    }
    after(workers.patience().toPrepare(), this::abandon);
    try {
      started.join().orElseThrow().commit();
      return settled;
    } catch (Throwable failure) {
      return Verdict.of(failure, plan.rung());
    }
  }

  private void endAt(Limit limit) {
    end(Verdict.of(Exit.atLimit(limit), limits));
  }

  /** Runs some of the rung's code. What that throws ends the call, and goes no further. */
  void endOnFailure(Runnable code) {
    try {
      code.run();
    } catch (Throwable failure) {
      end(Verdict.of(failure, plan.rung()));
    }
  }

  private boolean awaitRoom(long bytes) {
    while (!reserve.test(bytes)) {
      if (isEnding()) {
        return false;
      }
      LockSupport.parkNanos(5_000_000);
    }
    return true;
  }

  private void pump(
      Supplier<InputStream> source,
      OutputSink sink,
      AtomicLong allowance,
      AtomicLong count,
      CountDownLatch pumps) {
    OutputPump pump =
        new OutputPump(sink, allowance, count, () -> endAt(Limit.OUTPUT), this::awaitRoom);
    workers.execute(
        () -> {
          try {
            endOnFailure(() -> pump.carry(source.get()));
          } finally {
            pumps.countDown();
          }
        });
  }

  @SuppressWarnings("FutureReturnValueIgnored") // Cancelling cannot fail.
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
      List<String> notes =
          witness.ended(
              last, elapsed, new Witness.Tally(bytesIn.get(), bytesOut.get(), bytesErr.get()));
      CallDetails receipt = new CallDetails(plan.rung(), elapsed, last, warm, notes);
      outcome.complete(last.toOutcome(plan, receipt, stdout.collected(), stderr.collected()));
    } catch (OutOfMemoryError | RuntimeException e) {
      Verdict failure = Verdict.of(e, plan.rung());
      CallDetails receipt = new CallDetails(plan.rung(), elapsed, failure, warm, List.of());
      outcome.complete(failure.toOutcome(plan, receipt, new byte[0], new byte[0]));
    }
    started.complete(Optional.empty());
    if (!released.isDone()) {
      Future<?> timer = workers.after(workers.patience().toDie(), this::stopWaitingForRung);
      released.thenRun(() -> timer.cancel(false));
    }
  }

  private void guarded(String deed, Runnable code) {
    try {
      code.run();
    } catch (Throwable failure) {
      plan.rung().reportFailure(deed + " a sandbox", failure);
    }
  }
}
