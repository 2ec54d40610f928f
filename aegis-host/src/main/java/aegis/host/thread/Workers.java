package aegis.host.thread;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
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
  private static final int STANDBY_THREADS = 2;
  private static final Duration RETRY_INTERVAL = Duration.ofMillis(100);

  /** Less than the usual deadlines of a call. */
  private static final long TICK_SECONDS = 10;

  private final ThreadPoolExecutor pool;
  private final ScheduledThreadPoolExecutor clock;

  /** Does nothing. Setting a timer wakes the clock's thread only if no earlier one is set. */
  private final Future<?> tick;

  /** Runs urgent tasks when the system refuses a new thread. */
  private final ThreadPoolExecutor standby;

  private final Timeouts timeouts;

  public Workers(Timeouts timeouts) {
    this(timeouts, Thread::new);
  }

  /** Starts the clock and the standby threads now, so that no deadline needs a new thread. */
  public Workers(Timeouts timeouts, ThreadFactory threads) {
    this.timeouts = timeouts;
    pool =
        new ThreadPoolExecutor(
            0,
            Integer.MAX_VALUE,
            1,
            TimeUnit.MINUTES,
            new SynchronousQueue<>(),
            daemons(threads, "aegis-worker"));
    clock = new ScheduledThreadPoolExecutor(1, daemons(threads, "aegis-clock"));
    clock.setRemoveOnCancelPolicy(true);
    clock.prestartAllCoreThreads();
    tick = clock.scheduleWithFixedDelay(() -> {}, TICK_SECONDS, TICK_SECONDS, TimeUnit.SECONDS);
    standby =
        new ThreadPoolExecutor(
            STANDBY_THREADS,
            STANDBY_THREADS,
            1,
            TimeUnit.MILLISECONDS,
            new LinkedBlockingQueue<>(),
            daemons(threads, "aegis-standby"));
    standby.prestartAllCoreThreads();
  }

  public Timeouts timeouts() {
    return timeouts;
  }

  private static ThreadFactory daemons(ThreadFactory threads, String name) {
    return task -> {
      Thread thread = threads.newThread(task);
      thread.setName(name);
      // A thread that a plugin caused to start must not inherit its loader.
      thread.setContextClassLoader(Workers.class.getClassLoader());
      thread.setDaemon(true);
      return thread;
    };
  }

  /** Runs a task on a thread of its own, or throws {@link OutOfMemoryError} if there is none. */
  @Override
  public void execute(Runnable task) {
    pool.execute(task);
  }

  /** Runs a task on a thread of its own, as soon as there is one. */
  @SuppressWarnings("FutureReturnValueIgnored") // The retry is never cancelled.
  public void executeEventually(Runnable task) {
    try {
      pool.execute(task);
    } catch (OutOfMemoryError noThread) {
      after(RETRY_INTERVAL, task);
    }
  }

  /** Runs a short task that takes authority away, even if no thread can be started. */
  public void executeUrgently(Runnable task) {
    try {
      pool.execute(task);
    } catch (OutOfMemoryError noThread) {
      standby.execute(task);
    }
  }

  /** Runs a task later, unless cancelled. It gets a thread of its own, so it may block. */
  public Future<?> after(Duration delay, Runnable task) {
    return clock.schedule(() -> executeEventually(task), delay.toNanos(), TimeUnit.NANOSECONDS);
  }

  /** Passes a task to {@link #executeUrgently} after a delay, unless cancelled. */
  public Future<?> atDeadline(Duration delay, Runnable task) {
    return clock.schedule(() -> executeUrgently(task), delay.toNanos(), TimeUnit.NANOSECONDS);
  }

  /**
   * Runs a plugin's code, which may throw anything or never return.
   *
   * @throws ExecutionException with a message that completes the sentence "It ..."
   */
  public <T> T callWithTimeout(Duration timeout, Callable<T> code) throws ExecutionException {
    return callWithTimeout(timeout, () -> Duration.ZERO, code);
  }

  /**
   * As {@link #callWithTimeout(Duration, Callable)}, but at the timeout it waits longer for as long
   * as {@code extension} is positive.
   */
  public <T> T callWithTimeout(Duration timeout, Supplier<Duration> extension, Callable<T> code)
      throws ExecutionException {
    Future<T> result;
    try {
      result = pool.submit(() -> requireNonNull(code.call(), "it returned null"));
    } catch (OutOfMemoryError noThread) {
      throw new ExecutionException("could not be given a thread", noThread);
    }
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
    tick.cancel(false);
    pool.setKeepAliveTime(1, TimeUnit.NANOSECONDS);
    clock.setKeepAliveTime(100, TimeUnit.MILLISECONDS);
    clock.allowCoreThreadTimeOut(true);
    standby.allowCoreThreadTimeOut(true);
  }
}
