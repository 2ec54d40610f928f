package aegis.workspace;

import aegis.host.Aegis;
import aegis.workspace.files.NativePrograms;
import java.time.Duration;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** What all workspaces of one host share. Its threads end by themselves when they are unused. */
final class WorkspaceServices {
  private final Aegis host;
  private final NativePrograms programs;
  private final ExecutorService threads = Executors.newCachedThreadPool(WorkspaceServices::daemon);
  private final ScheduledThreadPoolExecutor timers =
      new ScheduledThreadPoolExecutor(1, WorkspaceServices::daemon);

  WorkspaceServices(Aegis host) {
    this.host = host;
    programs = new NativePrograms(host.cache());
    timers.setRemoveOnCancelPolicy(true);
    timers.setKeepAliveTime(1, TimeUnit.MINUTES);
    timers.allowCoreThreadTimeOut(true);
  }

  private static Thread daemon(Runnable task) {
    Thread thread = new Thread(task, "aegis-workspace");
    thread.setDaemon(true);
    return thread;
  }

  Aegis host() {
    return host;
  }

  NativePrograms programs() {
    return programs;
  }

  /** Runs a task on another thread, and returns false if none can be started. */
  boolean execute(Runnable task) {
    try {
      threads.execute(task);
      return true;
    } catch (OutOfMemoryError noThread) {
      return false;
    }
  }

  /** The task must not block. */
  Future<?> after(Duration delay, Runnable task) {
    return timers.schedule(task, delay.toNanos(), TimeUnit.NANOSECONDS);
  }
}
