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

  /** Uses an executor that starts each task at once, or throws {@link OutOfMemoryError}. */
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

  /** Waits at most this long for a future to complete, and ignores its outcome. */
  public static void awaitBriefly(CompletableFuture<?> work, Duration timeout) {
    try {
      work.get(timeout.toNanos(), TimeUnit.NANOSECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } catch (ExecutionException | TimeoutException overOrLate) {
      // The caller checks the future itself.
    }
  }
}
