package aegis.host.call;

import aegis.api.Limit;
import aegis.api.Limits;
import aegis.api.Request;
import aegis.spi.Running;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.LongPredicate;

/**
 * Copies a request's input to the tool and the tool's output to two sinks, and counts the bytes.
 */
final class CallStreams {
  private static final long ROOM_POLL_NANOS = 5_000_000;
  private static final int MAX_WRITE_BYTES = 128 << 10;

  final AtomicLong stdinBytes = new AtomicLong();
  final AtomicLong stdoutBytes = new AtomicLong();
  final AtomicLong stderrBytes = new AtomicLong();
  final OutputSink stdout;
  final OutputSink stderr;

  private final InputStream input;
  private final Consumer<OutputStream> afterInput;
  private final LongPredicate reserve;
  private final CountDownLatch openOutputs = new CountDownLatch(2);

  /**
   * Creates streams that are not connected yet.
   *
   * @param afterInput gets the tool's stdin once the request's input has been written to it
   * @param reserve tells whether the caller has room for this many more bytes of output
   */
  CallStreams(
      Request request,
      OutputSink stdout,
      OutputSink stderr,
      Consumer<OutputStream> afterInput,
      LongPredicate reserve) {
    this.reserve = reserve;
    this.stdout = stdout;
    this.stderr = stderr;
    this.afterInput = afterInput;
    input = request.input();
    try {
      stdinBytes.set(input.available());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Returns streams that close stdin after the input, and keep the output for the outcome. */
  static CallStreams collecting(Request request, LongPredicate reserve) {
    return new CallStreams(
        request,
        OutputSink.collecting(),
        OutputSink.collecting(),
        CallStreams::closeStdin,
        reserve);
  }

  static void closeStdin(OutputStream stdin) {
    try {
      stdin.close();
    } catch (IOException closedByTool) {
      // A tool need not read its input.
    }
  }

  /** Starts one task for each of the three streams. A stream that fails kills the call. */
  void connect(Running tool, Limits limits, Executor threads, Call call) {
    AtomicLong remaining = new AtomicLong(limits.output().orElse(Long.MAX_VALUE));
    Runnable atLimit = () -> call.killAtLimit(Limit.OUTPUT);
    LongPredicate room = bytes -> awaitRoom(bytes, call);
    OutputPump out = new OutputPump(stdout, remaining, stdoutBytes, atLimit, room);
    OutputPump err = new OutputPump(stderr, remaining, stderrBytes, atLimit, room);
    threads.execute(() -> copy(() -> feed(tool.stdin()), call));
    for (Runnable pump :
        List.<Runnable>of(() -> out.copyFrom(tool.stdout()), () -> err.copyFrom(tool.stderr()))) {
      threads.execute(
          () -> {
            copy(pump, call);
            openOutputs.countDown();
          });
    }
  }

  private static void copy(Runnable task, Call call) {
    try {
      task.run();
    } catch (Throwable failure) {
      call.killAfterFault(failure);
    }
  }

  private boolean awaitRoom(long bytes, Call call) {
    while (!reserve.test(bytes)) {
      if (call.isEnding()) {
        return false;
      }
      LockSupport.parkNanos(ROOM_POLL_NANOS);
    }
    return true;
  }

  private void feed(OutputStream stdin) {
    try {
      // transferTo would write 8 KiB at a time, and a rung may pay for each write.
      byte[] buffer = new byte[Math.min(input.available(), MAX_WRITE_BYTES)];
      for (int count; (count = input.read(buffer)) > 0; ) {
        stdin.write(buffer, 0, count);
      }
      stdin.flush();
    } catch (IOException closedByTool) {
      // A tool need not read its input.
    } finally {
      afterInput.accept(stdin);
    }
  }

  /** The tool is dead or dying, so its last output must not wait for a slow reader. */
  void drain() {
    stdout.drain();
    stderr.drain();
  }

  /** Waits until both output streams have ended. */
  void awaitOutput() throws InterruptedException {
    openOutputs.await();
  }

  /** Takes no more output. Unless {@code keep} is set, what is still unread is dropped. */
  void finish(boolean keep) {
    stdout.finish(keep);
    stderr.finish(keep);
  }
}
