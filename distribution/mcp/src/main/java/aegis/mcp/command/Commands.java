package aegis.mcp.command;

import aegis.api.Capability;
import aegis.api.Limit;
import aegis.api.Limits;
import aegis.api.Request;
import aegis.api.Restriction;
import aegis.host.config.Tool;
import aegis.mcp.memory.MemoryBudget;
import aegis.mcp.memory.Reservation;
import aegis.mcp.runtime.Notices;
import aegis.mcp.wire.Json;
import aegis.mcp.wire.RpcException;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.time.Duration;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/**
 * Runs commands within the memory budget. The host collects a command's output and tells its size
 * only at the end, so each call first reserves what its output limit could take.
 */
public final class Commands {
  private static final long DEFAULT_OUTPUT_BYTES = 16L << 20;

  /** The host's buffer doubles as it grows, and is copied once. */
  private static final int COPIES = 3;

  private static final Duration MAX_WAIT = Duration.ofSeconds(30);

  private final MemoryBudget budget;
  private final Notices notices;
  private final long maxOutput;
  private final Semaphore kibibytes;

  /** Takes 64% of the budget for running commands, which leaves room for their results. */
  public Commands(MemoryBudget budget, Notices notices) {
    this.budget = budget;
    this.notices = notices;
    long share = Math.min(budget.limit() / 25 * 16, (long) Integer.MAX_VALUE << 10);
    long alone = share / COPIES;
    maxOutput = Math.max(alone / 2, Math.min(alone, DEFAULT_OUTPUT_BYTES)) >> 20 << 20;
    kibibytes = new Semaphore((int) (share >> 10), true);
  }

  /**
   * Runs a command when there is room. Interrupting the thread ends the wait, or severs the call.
   *
   * @param answer takes the result, for which memory stays reserved until it returns
   * @throws RpcException if there is no room in time
   */
  public void run(Tool tool, Capability capability, Request request, Consumer<ObjectNode> answer) {
    Capability bounded = capability;
    long output = tool.limits().output().orElse(DEFAULT_OUTPUT_BYTES);
    if (output > maxOutput) {
      output = maxOutput;
      Limits lower = Limits.unset().withOutput(output);
      bounded = capability.delegate(Restriction.none().withLimits(lower)).capability();
      notices.report(
          "%s has an output limit of %s here, since no more fits within %s. To raise that, set -Xmx in AEGIS_JAVA_OPTS"
              .formatted(tool, lower.describe(Limit.OUTPUT), budget));
    }
    try (Reservation memory = budget.open()) {
      answer.accept(invoke(bounded, request, memory, output * COPIES));
    } catch (InterruptedException cancelled) {
      Thread.currentThread().interrupt();
    }
  }

  private ObjectNode invoke(Capability capability, Request request, Reservation memory, long bytes)
      throws InterruptedException {
    long deadline = System.nanoTime() + MAX_WAIT.toNanos();
    int permits = (int) (bytes >> 10);
    if (!kibibytes.tryAcquire(permits, MAX_WAIT.toNanos(), TimeUnit.NANOSECONDS)) {
      throw noRoom();
    }
    try {
      if (!memory.tryGrow(bytes, Duration.ofNanos(deadline - System.nanoTime()))) {
        throw noRoom();
      }
      ObjectNode result = ToolResult.of(capability.invoke(request));
      memory.add(Json.weight(result) - bytes);
      return result;
    } finally {
      kibibytes.release(permits);
    }
  }

  private RpcException noRoom() {
    return RpcException.refused(
        "the command did not run: there is no room for its output within %s. Try again when other calls have ended"
            .formatted(budget));
  }
}
