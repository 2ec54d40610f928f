package aegis.host.call;

import aegis.host.thread.Workers;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;

/** The deadlines of one call. Closing this cancels them all, and any that is set later. */
final class CallTimers implements AutoCloseable {
  private final Workers workers;
  private final List<Future<?>> timers = new ArrayList<>();
  private boolean closed;

  CallTimers(Workers workers) {
    this.workers = workers;
  }

  synchronized void after(Duration delay, Runnable task) {
    if (!closed) {
      timers.removeIf(Future::isDone);
      timers.add(workers.atDeadline(delay, task));
    }
  }

  @Override
  public synchronized void close() {
    closed = true;
    timers.forEach(timer -> timer.cancel(false));
  }
}
