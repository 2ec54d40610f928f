package aegis.mcp.runtime;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;

import aegis.mcp.memory.MemoryBudget;
import aegis.mcp.wire.LineReader;
import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

class ReadLoopTest {
  private final List<String> events = new CopyOnWriteArrayList<>();

  /** Reads the lines "a" and "b" to the end, with at most this many bytes in each read. */
  private static void read(GatewayThreads threads, int chunk, Consumer<String> handler)
      throws Exception {
    InputStream in =
        new ByteArrayInputStream("a\nb\n".getBytes(UTF_8)) {
          @Override
          public synchronized int read(byte[] into, int offset, int length) {
            return super.read(into, offset, Math.min(length, chunk));
          }
        };
    CompletableFuture<String> end = new CompletableFuture<>();
    new ReadLoop(
            threads,
            new LineReader(in, 100, new MemoryBudget(1 << 20), Duration.ZERO),
            message -> {
              handler.accept(message.start());
              return true;
            },
            failure -> end.complete(failure == null ? "ended" : failure.toString()))
        .start();
    assertThat(end.get(1, MINUTES)).isEqualTo("ended");
  }

  /** Returns threads that start only the first task. The others are dropped, or refused. */
  private static GatewayThreads onlyOneThread(boolean refuses) {
    AtomicInteger count = new AtomicInteger();
    return new GatewayThreads(
        task -> {
          if (count.getAndIncrement() == 0) {
            GatewayThreads.daemon(task).start();
          } else if (refuses) {
            throw new OutOfMemoryError("unable to create native thread");
          }
        });
  }

  @Test
  void aDeferredTaskRunsOnTheReadingThreadAfterItsHandler() throws Exception {
    read(
        onlyOneThread(false),
        2,
        line -> events.add(line + " " + ReadLoop.defer(() -> events.add("task " + line))));

    assertThat(events).containsExactly("a true", "task a", "b true", "task b");
  }

  @Test
  void readingGoesOnWhileDeferredTasksAreStuck() throws Exception {
    CompletableFuture<Void> stuck = new CompletableFuture<>();

    read(new GatewayThreads(), 2, line -> events.add(line + " " + ReadLoop.defer(stuck::join)));

    assertThat(events).containsExactly("a true", "b true");
    stuck.complete(null);
  }

  @Test
  void aDeferredTaskRunsWhileItsHandlerIsStuck() throws Exception {
    read(
        new GatewayThreads(),
        2,
        line -> {
          CompletableFuture<String> done = new CompletableFuture<>();
          assertThat(ReadLoop.defer(() -> done.complete(line))).isTrue();
          events.add(done.join());
        });

    assertThat(events).containsExactly("a", "b");
  }

  @Test
  void nothingIsDeferredAheadOfWaitingInputOrWithoutAStandby() throws Exception {
    Consumer<String> handler = line -> events.add(line + " " + ReadLoop.defer(() -> {}));

    read(new GatewayThreads(), 4, handler);
    read(onlyOneThread(true), 2, handler);

    assertThat(events).containsExactly("a false", "b true", "a false", "b false");
    assertThat(ReadLoop.defer(() -> {})).isFalse();
  }
}
