package aegis.mcp.runtime;

import aegis.mcp.wire.LineReader;
import aegis.mcp.wire.RawMessage;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Reads one peer's messages in order, and lends its thread to a short task between two of them.
 *
 * <p>Writing an audit record or a response seldom blocks, and waking another thread for it would
 * add to the time of every call. So a handler can {@link #defer} such a task to the reading thread.
 * A standby thread watches, and takes over the reading if the task does block. During a series of
 * calls the standby wakes only on its timer.
 */
public final class ReadLoop {
  /** The longest that a deferred task can delay the next message, or be delayed by its handler. */
  private static final long MAX_DELAY_NANOS = Duration.ofMillis(10).toNanos();

  /** Set only while a handler runs that may defer a task. */
  private static final ThreadLocal<ReadLoop> CURRENT = new ThreadLocal<>();

  /** Handles the messages, one at a time. */
  public interface Handler {
    /** Returns false to stop reading. The message is closed afterwards. */
    boolean handle(RawMessage message) throws InterruptedException;
  }

  private final GatewayThreads threads;
  private final LineReader lines;
  private final Handler handler;
  private final Consumer<@Nullable Throwable> onEnd;

  /** The deferred task, until a thread starts it. */
  private @Nullable Runnable deferred;

  /** The reading thread, while it runs a deferred task and has not been replaced. */
  private @Nullable Thread lent;

  private long deadline;
  private boolean hasStandby;

  /**
   * Reads nothing until {@link #start}.
   *
   * @param onEnd is called once when the reading stops, with the failure that stopped it or null
   */
  public ReadLoop(
      GatewayThreads threads,
      LineReader lines,
      Handler handler,
      Consumer<@Nullable Throwable> onEnd) {
    this.threads = threads;
    this.lines = lines;
    this.handler = handler;
    this.onEnd = onEnd;
  }

  /** Starts reading on another thread. It fails as {@link GatewayThreads#execute} does. */
  public void start() {
    threads.execute(this::read);
  }

  /**
   * Runs a task on this thread once the current handler has returned, and so with no lock held.
   *
   * @return false if the caller must find another thread: this one is not in a handler, has a task
   *     already, has more input to handle, or has no standby
   */
  public static boolean defer(Runnable task) {
    ReadLoop loop = CURRENT.get();
    return loop != null && loop.accept(task);
  }

  private synchronized boolean accept(Runnable task) {
    if (deferred != null) {
      return false;
    }
    hasStandby = hasStandby || threads.tryExecute(this::standBy);
    if (hasStandby) {
      deferred = task;
      deadline = System.nanoTime() + MAX_DELAY_NANOS;
    }
    return hasStandby;
  }

  private void read() {
    Throwable failure = null;
    try {
      while (handleNext()) {
        if (!runDeferred()) {
          return;
        }
      }
    } catch (IOException | InterruptedException | RuntimeException | Error e) {
      failure = e;
    }
    onEnd.accept(failure);
  }

  private boolean handleNext() throws IOException, InterruptedException {
    try (RawMessage message = lines.next()) {
      if (!lines.hasBufferedInput()) {
        CURRENT.set(this);
      }
      return message != null && handler.handle(message);
    } finally {
      CURRENT.remove();
    }
  }

  /** Returns false if the standby has taken over the reading meanwhile. */
  private boolean runDeferred() {
    Thread self = Thread.currentThread();
    Runnable task;
    synchronized (this) {
      task = deferred;
      if (task == null) {
        return true;
      }
      deferred = null;
      lent = self;
    }
    try {
      task.run();
    } catch (RuntimeException | Error e) {
      // As on a thread of its own, a task that fails does not stop the reading.
      self.getUncaughtExceptionHandler().uncaughtException(self, e);
    }
    synchronized (this) {
      if (!self.equals(lent)) {
        return false;
      }
      lent = null;
      return true;
    }
  }

  /** Sleeps until the last deadline has passed, and then does what the reading thread has not. */
  private void standBy() {
    Runnable overdue;
    while (true) {
      long nanosLeft;
      synchronized (this) {
        nanosLeft = deadline - System.nanoTime();
        if (nanosLeft <= 0) {
          overdue = lent != null ? this::read : deferred;
          lent = null;
          deferred = null;
          hasStandby = false;
          break;
        }
      }
      LockSupport.parkNanos(nanosLeft);
    }
    if (overdue != null) {
      overdue.run();
    }
  }
}
