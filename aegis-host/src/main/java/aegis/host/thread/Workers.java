package aegis.host.thread;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The host's threads. All are daemons, so a plugin that hangs cannot keep the JVM alive. */
public final class Workers implements Executor {
  private final ThreadPoolExecutor pool =
      new ThreadPoolExecutor(
          0,
          Integer.MAX_VALUE,
          1,
          TimeUnit.MINUTES,
          new SynchronousQueue<>(),
          daemons("aegis-worker"));
  private final ScheduledThreadPoolExecutor clock =
      new ScheduledThreadPoolExecutor(1, daemons("aegis-clock"));

  private final Patience patience;

  public Workers(Patience patience) {
    this.patience = patience;
    clock.setRemoveOnCancelPolicy(true);
    clock.setKeepAliveTime(1, TimeUnit.MINUTES);
    clock.allowCoreThreadTimeOut(true);
  }

  public Patience patience() {
    return patience;
  }

  private static ThreadFactory daemons(String name) {
    return task -> {
      Thread thread = new Thread(task, name);
      thread.setDaemon(true);
      return thread;
    };
  }

  @Override
  public void execute(Runnable task) {
    pool.execute(task);
  }

  /** Runs a task later, unless cancelled. It gets a thread of its own, so it may block. */
  public Future<?> after(Duration delay, Runnable task) {
    return clock.schedule(() -> pool.execute(task), delay.toNanos(), TimeUnit.NANOSECONDS);
  }

  /**
   * Runs a plugin's code, which may throw anything or never return.
   *
   * @throws ExecutionException with a message that completes the sentence "It ..."
   */
  public <T> T guarded(Duration timeout, Callable<T> code) throws ExecutionException {
    return guarded(timeout, () -> Duration.ZERO, code);
  }

  /**
   * As {@link #guarded(Duration, Callable)}, but past the timeout it waits on for each extension.
   */
  public <T> T guarded(Duration timeout, Supplier<Duration> extension, Callable<T> code)
      throws ExecutionException {
    Future<T> result = pool.submit(() -> requireNonNull(code.call(), "it returned null"));
    try {
      for (long wait = timeout.toNanos(); ; ) {
        try {
          return result.get(wait, TimeUnit.NANOSECONDS);
        } catch (TimeoutException late) {
          wait = extension.get().toNanos();
          if (wait <= 0) {
            throw late;
          }
        }
      }
    } catch (ExecutionException e) {
      throw new ExecutionException("threw " + describe(e.getCause()), e.getCause());
    } catch (TimeoutException e) {
      result.cancel(true);
      throw new ExecutionException("did not answer within " + timeout.toSeconds() + " s", e);
    } catch (InterruptedException e) {
      result.cancel(true);
      Thread.currentThread().interrupt();
      throw new ExecutionException("was interrupted", e);
    }
  }

  private static String describe(@Nullable Throwable failure) {
    Throwable cause = failure == null ? null : failure.getCause();
    return cause == null ? String.valueOf(failure) : failure + " (" + cause + ")";
  }

  /** Lets each thread end as soon as it is idle. Work that comes later still runs. */
  public void retire() {
    pool.setKeepAliveTime(1, TimeUnit.NANOSECONDS);
    clock.setKeepAliveTime(100, TimeUnit.MILLISECONDS);
  }
}
