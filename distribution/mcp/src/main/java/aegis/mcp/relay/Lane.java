package aegis.mcp.relay;

import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.Executor;

/** Runs tasks one at a time, in order, on borrowed threads. */
final class Lane {
  private final Executor threads;
  private final Queue<Runnable> tasks = new ArrayDeque<>();

  Lane(Executor threads) {
    this.threads = threads;
  }

  synchronized boolean isIdle() {
    return tasks.isEmpty();
  }

  synchronized void add(Runnable task) {
    tasks.add(task);
    if (tasks.size() == 1) {
      threads.execute(() -> run(task));
    }
  }

  private void run(Runnable task) {
    try {
      task.run();
    } finally {
      synchronized (this) {
        tasks.remove();
        Runnable next = tasks.peek();
        if (next != null) {
          threads.execute(() -> run(next));
        }
      }
    }
  }
}
