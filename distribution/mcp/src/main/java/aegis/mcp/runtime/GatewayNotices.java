package aegis.mcp.runtime;

import aegis.mcp.wire.RpcException;
import aegis.mcp.wire.UntrustedText;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/**
 * Sends the gateway's notices to the operator, on a thread of its own so that a full stderr blocks
 * nothing else. Control codes from a peer are escaped.
 *
 * <p>The host's throttle has one quota for all of the gateway's notices, and allows only one short
 * line. This class adds a quota for each kind, so that one flood cannot hide other notices, and
 * lets a failure carry lines of a server's log.
 */
public final class GatewayNotices implements AutoCloseable {
  private static final int MAX_QUEUED = 256;
  private static final int MAX_LENGTH = 2000;
  private static final int MAX_PER_KIND = 5;
  private static final int MAX_FAILURES = 50;
  private static final String FAILURES = "failures";
  private static final long PERIOD_NANOS = Duration.ofMinutes(1).toNanos();

  private final Consumer<String> operator;
  private final Consumer<String> refusals;
  private final ThreadPoolExecutor writer =
      new ThreadPoolExecutor(
          1,
          1,
          0,
          TimeUnit.SECONDS,
          new ArrayBlockingQueue<>(MAX_QUEUED),
          GatewayThreads::daemon,
          new ThreadPoolExecutor.DiscardPolicy());
  private final Map<String, Set<String>> recent = new HashMap<>();
  private long periodStart = System.nanoTime();

  /**
   * Starts the thread.
   *
   * @param operator receives changes and failures, which may have several lines
   * @param refusals receives the notices that peers can cause at will, and may throttle them
   *     further
   */
  public GatewayNotices(Consumer<String> operator, Consumer<String> refusals) {
    this.operator = operator;
    this.refusals = refusals;
    writer.prestartAllCoreThreads();
  }

  /**
   * Reports a change in the operator's own files. It is not throttled, since no peer can cause it.
   */
  public void inform(String message) {
    writer.execute(() -> operator.accept(UntrustedText.visible(message)));
  }

  /** Reports a failure, unless the same text was reported in this minute. */
  public void report(String message) {
    report(message, "");
  }

  /** Reports a failure, followed by the summary of a server's log. */
  public void report(String message, String logSummary) {
    enqueueThrottled(FAILURES, MAX_FAILURES, oneLine(message), logSummary, operator);
  }

  /**
   * Reports an event that a peer can cause at will, with different text each time. Only the first
   * few of a kind are shown in a minute, so that they cannot crowd out other notices.
   */
  public void reportThrottled(String kind, String message) {
    enqueueThrottled(kind, MAX_PER_KIND, oneLine(message), "", refusals);
  }

  private synchronized void enqueueThrottled(
      String kind, int max, String message, String suffix, Consumer<String> listener) {
    if (System.nanoTime() - periodStart > PERIOD_NANOS) {
      periodStart = System.nanoTime();
      recent.clear();
    }
    Set<String> seen = recent.computeIfAbsent(kind, any -> new HashSet<>());
    if (seen.size() <= max && seen.add(message)) {
      String text =
          seen.size() <= max
              ? message + suffix
              : "further " + kind + " are not shown for up to a minute";
      writer.execute(() -> listener.accept(text));
    }
  }

  /** Reports an error that the gateway itself gives a client, unless it is already reported. */
  public void refusedClient(RpcException error) {
    if (!error.isReported()) {
      reportThrottled(
          "errors to clients with the code " + error.code(),
          "a client's request failed: " + error.getMessage());
    }
  }

  private static String oneLine(String message) {
    return UntrustedText.oneLine(
        message.length() > MAX_LENGTH ? message.substring(0, MAX_LENGTH) + "..." : message);
  }

  /** Waits up to a second for the queued notices. */
  @Override
  public void close() {
    writer.shutdown();
    try {
      writer.awaitTermination(1, TimeUnit.SECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
