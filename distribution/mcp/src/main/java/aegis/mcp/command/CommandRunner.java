package aegis.mcp.command;

import aegis.api.Capability;
import aegis.api.Limit;
import aegis.api.Limits;
import aegis.api.Request;
import aegis.api.Restriction;
import aegis.host.Conversation;
import aegis.host.config.Tool;
import aegis.mcp.memory.MemoryBudget;
import aegis.mcp.memory.Reservation;
import aegis.mcp.runtime.GatewayNotices;
import aegis.mcp.wire.Json;
import aegis.mcp.wire.RpcException;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.time.Duration;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;

/**
 * Runs commands within the memory budget. Output is reserved as it arrives, from a share of the
 * budget that all commands use. When that share is used up, commands pause. One at a time then
 * takes the overflow slot, which is large enough for the largest output, and finishes. So commands
 * cannot deadlock over memory.
 */
public final class CommandRunner {
  private static final long DEFAULT_OUTPUT_BYTES = 16L << 20;

  /** The host's buffer doubles as it grows, and is copied once. */
  private static final int COPIES = 3;

  private static final Duration MAX_WAIT = Duration.ofSeconds(30);

  private final MemoryBudget budget;
  private final GatewayNotices notices;
  private final long maxOutput;
  private final Semaphore sharedKibibytes;
  private final Semaphore overflowSlot = new Semaphore(1);

  /** Uses 64% of the budget for running commands, which leaves room for their results. */
  public CommandRunner(MemoryBudget budget, GatewayNotices notices) {
    this.budget = budget;
    this.notices = notices;
    long share = Math.min(budget.limit() / 25 * 16, (long) Integer.MAX_VALUE << 10);
    long maxSingleOutput = share / COPIES;
    maxOutput =
        Math.max(maxSingleOutput / 2, Math.min(maxSingleOutput, DEFAULT_OUTPUT_BYTES)) >> 20 << 20;
    sharedKibibytes = new Semaphore((int) ((share - COPIES * maxOutput) >> 10));
  }

  /**
   * Runs a command. Interrupting the thread severs the call.
   *
   * @param answer takes the result, for which memory stays reserved until it returns
   * @throws RpcException if the command was ended because its output found no room in time
   */
  public void run(
      Tool tool,
      Conversation conversation,
      Capability capability,
      Request request,
      Consumer<ObjectNode> answer) {
    Capability bounded = capability;
    if (tool.limits().output().orElse(DEFAULT_OUTPUT_BYTES) > maxOutput) {
      Limits lower = Limits.unset().withOutput(maxOutput);
      bounded = capability.delegate(Restriction.none().withLimits(lower)).capability();
      notices.report(
          "%s has an output limit of %s here, since no more fits within %s. To raise that, set -Xmx in AEGIS_JAVA_OPTS"
              .formatted(tool, lower.describe(Limit.OUTPUT), budget));
    }
    try (Reservation memory = budget.open()) {
      ObjectNode result;
      try (OutputReservation output = new OutputReservation(memory)) {
        result = ToolResult.of(conversation.invoke(bounded, request, output::reserve));
      }
      memory.add(Json.estimateMemory(result) - memory.bytes());
      answer.accept(result);
    }
  }

  /** The memory that is reserved for one running command's output. */
  private final class OutputReservation implements AutoCloseable {
    private final Thread caller = Thread.currentThread();
    private final Reservation memory;
    private int kibibytes;
    private boolean hasOverflowSlot;
    private long pausedAt;
    private boolean paused;
    private boolean gaveUp;
    private boolean closed;

    OutputReservation(Reservation memory) {
      this.memory = memory;
    }

    synchronized boolean reserve(long outputBytes) {
      if (closed || gaveUp) {
        return false;
      }
      long more = COPIES * outputBytes;
      if (takeShare(memory.bytes() + more) && memory.tryGrow(more, Duration.ZERO)) {
        paused = false;
        return true;
      }
      if (!paused) {
        paused = true;
        pausedAt = System.nanoTime();
      } else if (System.nanoTime() - pausedAt > MAX_WAIT.toNanos()) {
        gaveUp = true;
        caller.interrupt();
      }
      return false;
    }

    private boolean takeShare(long totalBytes) {
      int missing = (int) (totalBytes >> 10) - kibibytes;
      if (hasOverflowSlot || missing <= 0) {
        return true;
      }
      if (sharedKibibytes.tryAcquire(missing)) {
        kibibytes += missing;
        return true;
      }
      hasOverflowSlot = overflowSlot.tryAcquire();
      if (hasOverflowSlot) {
        sharedKibibytes.release(kibibytes);
        kibibytes = 0;
      }
      return hasOverflowSlot;
    }

    @Override
    public synchronized void close() {
      closed = true;
      sharedKibibytes.release(kibibytes);
      overflowSlot.release(hasOverflowSlot ? 1 : 0);
      if (gaveUp) {
        Thread.interrupted();
        throw RpcException.refused(
            "the command was ended: its output found no room within %s. Try again when other calls have ended"
                .formatted(budget));
      }
    }
  }
}
