package aegis.mcp.relay;

import aegis.mcp.runtime.GatewayThreads;
import aegis.mcp.runtime.ReadLoop;
import aegis.mcp.wire.RpcException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** Runs tasks one at a time, in order. It holds a thread only while it has tasks. */
final class SerialExecutor {
  private final GatewayThreads threads;
  private final Queue<Runnable> waiting = new ArrayDeque<>();
  private boolean running;
  private long since;

  SerialExecutor(GatewayThreads threads) {
    this.threads = threads;
  }

  synchronized boolean isIdle() {
    return !running;
  }

  /** Adds a task, or throws {@link RpcException} if there is no thread for it. */
  void add(Runnable task) {
    add(task, threads);
  }

  /** As {@link #add}, for a task that seldom blocks, which a {@link ReadLoop} can run itself. */
  void addShort(Runnable task) {
    add(
        task,
        run -> {
          if (!ReadLoop.defer(run)) {
            threads.execute(run);
          }
        });
  }

  private synchronized void add(Runnable task, Executor starter) {
    if (running) {
      waiting.add(task);
    } else {
      starter.execute(() -> run(task));
      running = true;
      since = System.nanoTime();
    }
  }

  /** If the current task has run for this long, starts all the queued tasks in parallel. */
  synchronized void overtakeAfter(Duration time) {
    if (running && System.nanoTime() - since > time.toNanos()) {
      while (!waiting.isEmpty() && threads.tryExecute(waiting.element())) {
        waiting.remove();
      }
    }
  }

  private void run(Runnable first) {
    Runnable task = first;
    try {
      while (task != null) {
        task.run();
        task = next();
      }
    } finally {
      // If a task throws, the queued tasks must still run.
      Runnable rest = task == null ? null : next();
      if (rest != null) {
        threads.executeOrRun(() -> run(rest));
      }
    }
  }

  private synchronized @Nullable Runnable next() {
    running = !waiting.isEmpty();
    since = System.nanoTime();
    return waiting.poll();
  }
}
