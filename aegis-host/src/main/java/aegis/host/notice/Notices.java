package aegis.host.notice;

import aegis.host.thread.Workers;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** Passes refusals and failures to the operator's listener. No sender waits for the listener. */
public final class Notices {
  private static final Duration WINDOW = Duration.ofMinutes(1);
  private static final int MAX_PER_TOOL = 20;
  private static final int MAX_PER_WINDOW = 200;
  private static final int MAX_QUEUED = 2048;
  private static final int MAX_LENGTH = 1000;
  private static final Duration FLUSH_TIMEOUT = Duration.ofSeconds(1);

  private final Workers workers;
  private final BiConsumer<String, String> listener;
  private final Deque<Map.Entry<String, String>> queue = new ArrayDeque<>();
  private boolean delivering;

  // What the current window has seen.
  private final Set<String> told = new HashSet<>();
  private final Map<String, Integer> toldByTool = new HashMap<>();
  private long omitted;

  /** The one tool that all omitted notices were about, or empty. */
  private String omittedTool = "";

  private @Nullable Future<?> windowEnd;

  /** Takes a listener for the tool's name, which may be empty, and the text. */
  public Notices(Workers workers, BiConsumer<String, String> listener) {
    this.workers = workers;
    this.listener = listener;
  }

  /** Tells of a change in the host's own state. The sender makes sure that it is told once. */
  public synchronized void announce(String text) {
    enqueue("", text);
  }

  /**
   * Tells of something that an agent or a tool can cause at will. The text is made one bounded
   * line. It is only counted if it is a repeat, or if there have been too many in this window.
   */
  public void throttled(String tool, String text) {
    String start = text.length() > MAX_LENGTH ? text.substring(0, MAX_LENGTH) + "..." : text;
    String line = start.replaceAll("[\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}]+", " ");
    synchronized (this) {
      openWindow();
      if (told.size() < MAX_PER_WINDOW
          && toldByTool.getOrDefault(tool, 0) < MAX_PER_TOOL
          && told.add(line)) {
        toldByTool.merge(tool, 1, Integer::sum);
        enqueue(tool, line);
      } else {
        omit(tool);
      }
    }
  }

  private void omit(String tool) {
    omittedTool = omitted++ == 0 || omittedTool.equals(tool) ? tool : "";
  }

  private void openWindow() {
    if (windowEnd == null) {
      windowEnd = workers.after(WINDOW, this::closeWindow);
    }
  }

  private synchronized void closeWindow() {
    if (windowEnd != null) {
      windowEnd.cancel(false);
      windowEnd = null;
    }
    told.clear();
    toldByTool.clear();
    long count = omitted;
    omitted = 0;
    if (count > 0 && !enqueue(omittedTool, summary(count))) {
      omitted += count - 1;
    }
  }

  private static String summary(long count) {
    return "refusals and failures that were repeats, or too many to show: %d. See: aegis audit"
        .formatted(count);
  }

  private boolean enqueue(String tool, String text) {
    if (queue.size() >= MAX_QUEUED) {
      omit(tool);
      openWindow();
      return false;
    }
    queue.add(Map.entry(tool, text));
    if (!delivering) {
      delivering = true;
      workers.executeEventually(this::deliver);
    }
    return true;
  }

  private void deliver() {
    for (Map.Entry<String, String> notice = next(); notice != null; notice = next()) {
      try {
        listener.accept(notice.getKey(), notice.getValue());
      } catch (Throwable failure) {
        LoggerFactory.getLogger(Notices.class).warn("The listener for notices failed", failure);
      }
    }
  }

  private synchronized Map.@Nullable Entry<String, String> next() {
    delivering = !queue.isEmpty();
    notifyAll();
    return queue.poll();
  }

  /** Reports what was left out, and waits briefly until the listener has taken everything. */
  public synchronized void flush() {
    closeWindow();
    long deadline = System.nanoTime() + FLUSH_TIMEOUT.toNanos();
    try {
      while (delivering && deadline - System.nanoTime() > 0) {
        TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
