package aegis.host.call;

import static java.util.Objects.requireNonNull;

import aegis.api.Limit;
import aegis.api.Limits;
import aegis.api.Outcome;
import aegis.api.Request;
import aegis.host.admission.CallAdmission;
import aegis.host.admission.CallKind;
import aegis.host.admission.DelegationNode;
import aegis.host.admission.InFlightCall;
import aegis.host.admission.NotAdmittedException;
import aegis.host.network.SandboxNetwork;
import aegis.host.notice.AgentNotes;
import aegis.host.outcome.CallDetails;
import aegis.host.outcome.Verdict;
import aegis.host.resolve.FileIdentities;
import aegis.host.resolve.ResolvedTool;
import aegis.host.thread.Timeouts;
import aegis.host.thread.Workers;
import aegis.spi.Exit;
import aegis.spi.Feature;
import aegis.spi.Launch;
import aegis.spi.RungException;
import aegis.spi.Running;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.function.LongPredicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One call or session, from its admission to its outcome. {@link #run} is the whole path, and
 * {@link #kill} is the only way to cut it short.
 *
 * <p>The path runs on a thread of the host's, so a rung that hangs cannot hold the caller.
 */
public final class Call implements InFlightCall {
  private static final Logger LOG = LoggerFactory.getLogger(Call.class);

  /** A long call refills the pool while it runs. A short one is not slowed by that work. */
  private static final Duration REFILL_DELAY = Duration.ofMillis(50);

  private static final Duration HIDDEN_PATHS_INTERVAL = Duration.ofMillis(100);

  private final CallContext context;
  private final ResolvedTool tool;
  private final CallKind kind;
  private final Limits limits;
  private final Workers workers;
  private final Timeouts timeouts;
  private final long began = System.nanoTime();
  private final CallStateMachine state = new CallStateMachine();
  private final AgentNotes agentNotes = new AgentNotes();
  private final CallRecorder recorder;
  private final SandboxEvents events;

  // Each of these owns something that must be freed.
  private final CallAdmission admission;
  private final SandboxLease sandbox;
  private final SandboxNetwork network;
  private final CallStreams streams;
  private final CallTimers timers;

  private final CompletableFuture<Optional<Running>> running = new CompletableFuture<>();
  private final CompletableFuture<Outcome> outcome = new CompletableFuture<>();
  private final CompletableFuture<Void> released = new CompletableFuture<>();

  Call(CallContext context, CallKind kind, CallStreams streams) {
    this.context = context;
    this.kind = kind;
    this.streams = streams;
    tool = context.tool();
    limits = tool.limits(kind.isSession());
    workers = context.host().workers();
    timeouts = workers.timeouts();
    recorder = new CallRecorder(context, agentNotes);
    events = new SandboxEvents(context, agentNotes);
    admission = new CallAdmission(tool, context.node(), context.conversation(), this);
    sandbox = new SandboxLease(tool, context.pool());
    network =
        new SandboxNetwork(tool.network().policy(), context.host().system(), recorder.network());
    timers = new CallTimers(workers);
  }

  /** Makes a one-shot call, and waits for its outcome. */
  public static Outcome invoke(CallContext context, Request request, LongPredicate reserve) {
    Call call = new Call(context, CallKind.ONE_SHOT, CallStreams.collecting(request, reserve));
    call.start(request);
    return call.await(call.outcome);
  }

  void start(Request request) {
    try {
      workers.execute(() -> run(request));
    } catch (OutOfMemoryError noThread) {
      state.end(context.node().severance().orElseGet(() -> Verdict.of(noThread, tool.rung())));
      released.complete(null);
      labelAndRecord(state.verdict());
    }
  }

  /** Admits the call, takes a sandbox, runs the tool, and labels and records the outcome. */
  private void run(Request request) {
    try (admission;
        sandbox) {
      Verdict verdict;
      try {
        Launch launch = admit(request);
        Running process = startInSandbox(launch);
        verdict = supervise(process);
      } catch (Throwable failure) {
        verdict = cleanUpAfter(failure);
      }
      labelAndRecord(verdict);
      running.join().ifPresent(ran -> sandbox.refillPool());
    } finally {
      released.complete(null);
    }
  }

  /** QUEUED. A refused call costs none of the capability's budget. */
  private Launch admit(Request request) throws NotAdmittedException {
    Launch launch = admission.check(kind, request);
    context.node().leaseLeft().ifPresent(left -> killAfter(left, DelegationNode.LEASE_ENDED));
    Verdict refusal;
    try {
      admission.awaitPlace(context.host().limiter(kind), timeouts.toPrepare());
      Launch connected = tool.network().attach(network, launch, tool.spec().home(), limits.time());
      recorder.recordStart(kind, this::isEnding);
      return connected.withListener(events);
    } catch (NotAdmittedException e) {
      refusal = e.verdict();
    } catch (IOException e) {
      refusal = Verdict.unaudited(e);
    } catch (RuntimeException | LinkageError e) {
      refusal = Verdict.failed("the tool's secrets could not be set up: " + e);
    }
    context.node().refund();
    throw new NotAdmittedException(refusal);
  }

  /** PREPARING. */
  private Running startInSandbox(Launch launch)
      throws NotAdmittedException, RungException, InterruptedException {
    if (!state.moveTo(CallState.PREPARING)) {
      throw new NotAdmittedException(state.verdict());
    }
    timers.after(timeouts.toPrepare(), this::killIfNotStarted);
    if (!tool.spec().hidden().isEmpty()) {
      killIfUncovered(FileIdentities.ofHidden(tool.spec()));
    }
    return sandbox.start(launch);
  }

  /** RUNNING. Waits for the tool's end also after a kill, since only that proves it dead. */
  private Verdict supervise(Running process) throws RungException, InterruptedException {
    state.moveTo(CallState.RUNNING);
    timers.after(REFILL_DELAY, sandbox::refillPool);
    limits.time().ifPresent(time -> timers.after(time, () -> killAtLimit(Limit.TIME)));
    streams.connect(process, limits, workers, this);
    running.complete(Optional.of(process));
    Exit exit = requireNonNull(process.await(), "the rung did not say how the tool ended");
    streams.drain();
    streams.awaitOutput();
    state.end(Verdict.of(exit, limits));
    return commitWrites(process, state.verdict());
  }

  /** ENDING. The verdict is final, so no limit or revocation can come between it and the writes. */
  private Verdict commitWrites(Running process, Verdict verdict) {
    if (verdict.kind() != Verdict.Kind.COMPLETED || !tool.rung().offers(Feature.STAGED_WRITES)) {
      return verdict;
    }
    timers.after(timeouts.toPrepare(), this::abandon);
    try {
      process.commit();
      return verdict;
    } catch (Throwable failure) {
      return Verdict.of(failure, tool.rung());
    }
  }

  /** RUNNING. Has the rung apply the writes so far. Returns false if they may be lost. */
  boolean checkpoint() {
    if (!tool.rung().offers(Feature.CHECKPOINTS)) {
      return true;
    }
    try {
      if (!isEnding()) {
        running.join().orElseThrow().checkpoint().forEach(events::writeDropped);
      }
    } catch (Throwable failure) {
      agentNotes.add("the latest writes could not be saved, and are lost. They may be too large");
      killAfterFault(failure);
    }
    return !isEnding() || state.verdict().kind() == Verdict.Kind.COMPLETED;
  }

  /** ENDING, after a refusal or a failure at any step. Kills the sandbox if there is one. */
  private Verdict cleanUpAfter(Throwable failure) {
    if (failure instanceof NotAdmittedException refusal) {
      state.end(refusal.verdict());
      return state.verdict();
    }
    LOG.debug("{} failed on {}", tool.definition(), tool.rung(), failure);
    Verdict own = Verdict.of(failure, tool.rung());
    state.end(own);
    sandbox.stopInterrupts();
    timers.after(timeouts.toKill(), this::abandon);
    sandbox.kill(Runnable::run);
    // When a sandbox breaks, its streams often fail first. The rung's own cause is the useful one.
    boolean explainsStreamFailure =
        running.isDone()
            && failure instanceof RungException
            && state.verdict().kind() == Verdict.Kind.FAILED;
    return explainsStreamFailure ? own : state.verdict();
  }

  /** DONE. The first thread to get here decides the outcome. */
  private void labelAndRecord(Verdict verdict) {
    if (!state.moveTo(CallState.DONE)) {
      return;
    }
    timers.close();
    network.close();
    streams.finish(verdict.kind() != Verdict.Kind.SEVERED);
    Duration elapsed = Duration.ofNanos(System.nanoTime() - began);
    LOG.debug("{} on {}: {}", tool.definition(), tool.rung(), verdict.detail());
    Outcome labelled;
    try {
      recorder.recordEnd(verdict, elapsed, streams);
      labelled = label(verdict, elapsed, streams.stdout.collected(), streams.stderr.collected());
    } catch (OutOfMemoryError | RuntimeException e) {
      labelled = label(Verdict.of(e, tool.rung()), elapsed, new byte[0], new byte[0]);
    }
    // A session's label is joined when the agent reads from it; see FlowCheckedSession.
    if (kind == CallKind.ONE_SHOT && sandbox.wasStarted()) {
      context.conversation().join(labelled.label());
    }
    outcome.complete(labelled);
    running.complete(Optional.empty());
    releaseAfter(timeouts.toKill());
  }

  private Outcome label(Verdict verdict, Duration elapsed, byte[] stdout, byte[] stderr) {
    List<String> notes = new ArrayList<>(recorder.network().notes());
    notes.addAll(events.notes());
    CallDetails details =
        new CallDetails(
            tool.rung(),
            elapsed,
            verdict,
            sandbox.wasWarm(),
            List.copyOf(notes),
            events.attempts());
    return details.toOutcome(tool.label(), stdout, stderr, agentNotes.since(0));
  }

  /** Valid in every state. It waits for nothing: not for the rung, a thread or the audit log. */
  @Override
  public void kill(Verdict reason) {
    if (!state.end(reason)) {
      return;
    }
    if (sandbox.kill(workers::executeUrgently)) {
      timers.after(timeouts.toKill(), this::abandon);
    } else {
      workers.executeUrgently(() -> labelAndRecord(reason));
    }
    admission.cancel();
    network.close();
    if (reason.kind() == Verdict.Kind.SEVERED) {
      streams.finish(false);
    }
    streams.drain();
  }

  private void killAfter(Duration delay, Verdict reason) {
    timers.after(delay, () -> kill(reason));
  }

  void killAtLimit(Limit limit) {
    kill(Verdict.of(Exit.atLimit(limit), limits));
  }

  /** Kills the call because some code of the rung's has thrown. */
  void killAfterFault(Throwable failure) {
    kill(Verdict.of(failure, tool.rung()));
  }

  /** A file that something outside puts in place of a hidden one is not hidden. */
  private void killIfUncovered(List<Object> hidden) {
    if (!hidden.equals(FileIdentities.ofHidden(tool.spec()))) {
      kill(Verdict.severed("a path that is hidden from the tool was replaced or removed"));
    } else if (!isEnding()) {
      timers.after(HIDDEN_PATHS_INTERVAL, () -> killIfUncovered(hidden));
    }
  }

  /** A rung that reports progress gets more time. */
  private void killIfNotStarted() {
    if (running.isDone()) {
      return;
    }
    Duration extension = tool.rung().context().extension();
    if (!extension.isNegative()) {
      timers.after(extension, this::killIfNotStarted);
      return;
    }
    kill(
        Verdict.failed(
            "%s did not start the tool within %d s. %s"
                .formatted(tool.rung(), timeouts.toPrepare().toSeconds(), Timeouts.ADVICE)));
    stopWaitingForRung();
  }

  /** Gives up on a rung that has not ended the tool. It may be alive, so the call has failed. */
  private void abandon() {
    labelAndRecord(Verdict.failed(tool.rung() + " did not end the tool when told to"));
    stopWaitingForRung();
  }

  @SuppressWarnings("FutureReturnValueIgnored") // Cancelling cannot fail.
  private void releaseAfter(Duration timeout) {
    if (released.isDone()) {
      return;
    }
    Future<?> timer =
        workers.after(
            timeout,
            () -> {
              context.tellOperator(tool.rung() + " did not free its sandbox in time");
              stopWaitingForRung();
            });
    released.thenRun(() -> timer.cancel(false));
  }

  /** Frees the call's place, which a rung that ignores interrupts would otherwise keep for good. */
  private void stopWaitingForRung() {
    sandbox.interrupt();
    admission.close();
    released.complete(null);
  }

  /** Waits for a step of the call. An interrupt kills the call, and stays set. */
  <T> T await(CompletableFuture<T> step) {
    try {
      return step.get();
    } catch (InterruptedException e) {
      kill(Verdict.severed("the caller was interrupted"));
      outcome.join();
      Thread.currentThread().interrupt();
      return step.join();
    } catch (ExecutionException e) {
      throw new IllegalStateException("the call has no outcome", e);
    }
  }

  /** Completes with the tool once it runs, or with nothing if it never will. */
  CompletableFuture<Optional<Running>> running() {
    return running;
  }

  @Override
  public CompletableFuture<Outcome> outcome() {
    return outcome;
  }

  @Override
  public CompletableFuture<Void> released() {
    return released;
  }

  /** Tells whether the call has its verdict, so that nothing more may reach the tool. */
  boolean isEnding() {
    return state.hasReached(CallState.ENDING);
  }

  AgentNotes agentNotes() {
    return agentNotes;
  }

  boolean wasStarted() {
    return sandbox.wasStarted();
  }
}
