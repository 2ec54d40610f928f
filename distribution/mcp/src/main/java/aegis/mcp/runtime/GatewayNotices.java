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
 * Tells the operator what happens. Each notice is one line with no control codes, whatever a peer
 * put into it. A thread of its own passes them on, so that a full stderr holds up nothing.
 */
public final class GatewayNotices implements AutoCloseable {
  private static final int MAX_QUEUED = 256;
  private static final int MAX_LENGTH = 2000;
  private static final int MAX_OF_A_KIND = 5;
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
   * @param operator takes changes and failures, which may have several lines
   * @param refusals takes what peers can cause at will, and limits its rate with the host's own
   */
  public GatewayNotices(Consumer<String> operator, Consumer<String> refusals) {
    this.operator = operator;
    this.refusals = refusals;
    writer.prestartAllCoreThreads();
  }

  /** Tells of a change in the operator's own files, which no peer can repeat. */
  public void inform(String sentence) {
    writer.execute(() -> operator.accept(UntrustedText.visible(sentence)));
  }

  /** Tells of a failure, unless it was told in this minute. */
  public void report(String sentence) {
    report(sentence, "");
  }

  /** Tells of a failure, followed by the summary of a server's log. */
  public void report(String sentence, String logSummary) {
    pass(FAILURES, MAX_FAILURES, oneLine(sentence), logSummary, operator);
  }

  /**
   * Tells of something that a peer can cause at will, in ever new words. Only the first few of a
   * kind pass in a minute, so that they cannot crowd out other notices.
   */
  public void reportSome(String kind, String sentence) {
    pass(kind, MAX_OF_A_KIND, oneLine(sentence), "", refusals);
  }

  private synchronized void pass(
      String kind, int max, String sentence, String suffix, Consumer<String> listener) {
    if (System.nanoTime() - periodStart > PERIOD_NANOS) {
      periodStart = System.nanoTime();
      recent.clear();
    }
    Set<String> seen = recent.computeIfAbsent(kind, any -> new HashSet<>());
    if (seen.size() <= max && seen.add(sentence)) {
      String text =
          seen.size() <= max
              ? sentence + suffix
              : "further " + kind + " are not shown for up to a minute";
      writer.execute(() -> listener.accept(text));
    }
  }

  /** Tells of an error that the gateway itself gives a client, unless that has been done. */
  public void refusedClient(RpcException error) {
    if (!error.isReported()) {
      reportSome(
          "errors to clients with the code " + error.code(),
          "a client's request failed: " + error.getMessage());
    }
  }

  private static String oneLine(String sentence) {
    return UntrustedText.oneLine(
        sentence.length() > MAX_LENGTH ? sentence.substring(0, MAX_LENGTH) + "..." : sentence);
  }

  /** Waits a moment for the notices that are on their way. */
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
