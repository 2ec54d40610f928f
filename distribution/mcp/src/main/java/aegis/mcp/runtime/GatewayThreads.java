package aegis.mcp.runtime;

import aegis.mcp.wire.RpcException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** The gateway's threads. There is no queue, so no task waits for another to end. */
public final class GatewayThreads implements Executor {
  private final Executor pool;

  public GatewayThreads() {
    this(Executors.newCachedThreadPool(GatewayThreads::daemon));
  }

  /** Takes an executor that runs each task at once, or throws {@link OutOfMemoryError}. */
  public GatewayThreads(Executor pool) {
    this.pool = pool;
  }

  public static Thread daemon(Runnable work) {
    Thread thread = new Thread(work, "aegis-mcp");
    thread.setDaemon(true);
    return thread;
  }

  /** Starts a task, and returns false if the system has no thread for it. */
  public boolean tryExecute(Runnable task) {
    try {
      pool.execute(task);
      return true;
    } catch (OutOfMemoryError noThread) {
      return false;
    }
  }

  /** Starts a task, or throws {@link RpcException} if the system has no thread for it. */
  @Override
  public void execute(Runnable task) {
    if (!tryExecute(task)) {
      throw RpcException.refused("the gateway is at the system's limit of threads. Try again");
    }
  }

  /** Starts a task that must not be lost, or else runs it on this thread. */
  public void executeOrRun(Runnable task) {
    if (!tryExecute(task)) {
      task.run();
    }
  }

  /** Waits at most this long for some work to end, however it ends. */
  public static void awaitBriefly(CompletableFuture<?> work, Duration most) {
    try {
      work.get(most.toNanos(), TimeUnit.NANOSECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } catch (ExecutionException | TimeoutException overOrLate) {
      // The caller looks at the work itself.
    }
  }
}
