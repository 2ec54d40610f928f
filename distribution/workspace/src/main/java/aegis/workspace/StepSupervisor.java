package aegis.workspace;

import static java.util.Objects.requireNonNull;

import aegis.api.Label;
import aegis.api.Limit;
import aegis.api.Limits;
import aegis.host.Exchange;
import aegis.workspace.channel.ChannelSlot;
import aegis.workspace.channel.StepChannel;
import aegis.workspace.channel.StepFrame;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Enforces one step's limits, and records its end. The step server is asked to kill the step, but
 * is not trusted to: if it has not reported that in time, the whole sandbox is killed.
 */
final class StepSupervisor {
  private static final Duration KILL_TIMEOUT = Duration.ofSeconds(2);
  private static final int MAX_COLLECTED = 1 << 30;

  private final @Nullable WorkspaceSandbox sandbox;
  private final ChannelSlot slot;
  private final OutputStream stdin = new CheckedInput();
  private final AtomicReference<@Nullable StepEnding> killedFor = new AtomicReference<>();
  private final CompletableFuture<StepResult> result = new CompletableFuture<>();

  /** For a step that never started. */
  StepSupervisor(StepEnding ending, Label label) {
    sandbox = null;
    StepChannel none =
        new StepChannel(InputStream.nullInputStream(), OutputStream.nullOutputStream());
    none.close(true);
    slot = none.newSlot(0, 0, () -> {});
    result.complete(new StepResult(ending, label, List.of(), new byte[0], new byte[0]));
  }

  /**
   * With {@code collects}, the step never waits for a reader, and its output limit bounds the
   * memory.
   */
  StepSupervisor(WorkspaceSandbox sandbox, Limits asked, boolean collects) {
    this.sandbox = sandbox;
    Limits limits = collects ? asked.tightest(Limits.unset().withOutput(MAX_COLLECTED)) : asked;
    long maxOutput = limits.output().orElse(Long.MAX_VALUE);
    slot =
        sandbox
            .channel()
            .newSlot(
                collects ? (int) maxOutput + 1 : StepFrame.WINDOW,
                maxOutput,
                () -> kill(StepEnding.atLimit(Limit.OUTPUT, limits)));
    limits
        .time()
        .ifPresent(time -> untilEnd(time, () -> kill(StepEnding.atLimit(Limit.TIME, limits))));
  }

  @SuppressWarnings("FutureReturnValueIgnored") // Recording cannot fail.
  void start(Step step, Exchange exchange) {
    WorkspaceSandbox own = requireNonNull(sandbox);
    String program = step.start().command().get(0);
    slot.ended()
        .thenAccept(
            reported ->
                own.afterCheckpoint(
                    isSaved -> finish(reported.filter(last -> isSaved), program, exchange)));
    own.channel().start(slot, step.start());
  }

  private void finish(Optional<ChannelSlot.Ending> reported, String program, Exchange exchange) {
    WorkspaceSandbox own = requireNonNull(sandbox);
    StepEnding killed = killedFor.get();
    StepEnding ending =
        killed != null
            ? killed
            : reported.map(last -> StepEnding.of(last, program)).orElseGet(own::ending);
    List<String> notes = new ArrayList<>();
    if (ending.kind() != StepResult.Kind.SEVERED) {
      notes.addAll(exchange.notes());
    }
    if (killed != null && reported.isEmpty()) {
      notes.add("the sandbox's other processes were killed too");
    }
    if (ending.kind() == StepResult.Kind.FAILED) {
      exchange.completedWithError(slot.sent(), slot.received());
    } else {
      exchange.exited(ending.exit(), slot.sent(), slot.received());
    }
    own.leave();
    result.complete(new StepResult(ending, own.gate().label(), notes, new byte[0], new byte[0]));
  }

  /** Completes when the step has its result, and its files are saved. */
  CompletableFuture<?> finished() {
    return result;
  }

  ChannelSlot slot() {
    return slot;
  }

  OutputStream stdin() {
    return stdin;
  }

  StepResult await() throws InterruptedException {
    try {
      StepResult ended = result.get();
      return sandbox == null ? ended : sandbox.explain(ended);
    } catch (ExecutionException e) {
      throw new IllegalStateException("the step has no result", e);
    }
  }

  /** As {@link #await}, but an interrupt kills the step, and stays set. */
  StepResult awaitOrKill() {
    try {
      return await();
    } catch (InterruptedException e) {
      kill(StepEnding.severed("the caller was interrupted"));
      StepResult ended = result.join();
      Thread.currentThread().interrupt();
      return ended;
    }
  }

  /** Waits for nothing. The first cause wins. */
  void kill(StepEnding reason) {
    if (sandbox != null && !slot.ended().isDone() && killedFor.compareAndSet(null, reason)) {
      Runnable killAll =
          () ->
              sandbox.kill(
                  StepEnding.severed(
                      "the workspace was stopped, since a step could not be killed by itself"));
      untilEnd(sandbox.services().host().patience(KILL_TIMEOUT), killAll);
      sendLater(StepFrame.KILL, 0);
    }
  }

  /** A server that does not read must hold up no caller. */
  void sendLater(StepFrame type, int number) {
    if (sandbox != null && !slot.ended().isDone()) {
      sandbox.sendInOrder(() -> slot.send(type, number));
    }
  }

  @SuppressWarnings("FutureReturnValueIgnored") // Cancelling cannot fail.
  private void untilEnd(Duration delay, Runnable task) {
    Future<?> timer = requireNonNull(sandbox).services().after(delay, task);
    slot.ended().thenRun(() -> timer.cancel(false));
  }

  /** Repeats the flow check whenever the conversation has come to hold more. */
  private final class CheckedInput extends OutputStream {
    @Override
    public void write(int value) throws IOException {
      write(new byte[] {(byte) value}, 0, 1);
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
      if (sandbox != null && !sandbox.gate().isCurrent()) {
        try {
          sandbox.admit("input").completed(length, 0);
        } catch (RefusalException e) {
          throw new IOException(e.ending().message(), e);
        }
      }
      slot.stdin().write(bytes, offset, length);
    }

    @Override
    public void close() throws IOException {
      slot.stdin().close();
    }
  }
}
