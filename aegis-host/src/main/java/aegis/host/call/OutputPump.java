package aegis.host.call;

import aegis.spi.NonBlockingOutput;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongPredicate;

/** Copies one of a tool's output streams to its sink, within the call's output limit. */
final class OutputPump extends OutputSink implements NonBlockingOutput {
  /** The sink takes no more, which is no fault of the rung. */
  private static final class Stop extends IOException {
    private static final long serialVersionUID = 1L;
  }

  private final OutputSink sink;
  private final AtomicLong remaining;
  private final AtomicLong count;
  private final Runnable atLimit;
  private final LongPredicate awaitRoom;

  /** {@code remaining} counts the bytes that stdout and stderr together may still write. */
  OutputPump(
      OutputSink sink,
      AtomicLong remaining,
      AtomicLong count,
      Runnable atLimit,
      LongPredicate awaitRoom) {
    this.awaitRoom = awaitRoom;
    this.count = count;
    this.sink = sink;
    this.remaining = remaining;
    this.atLimit = atLimit;
  }

  /** Runs until the stream ends or the sink refuses. Closing the source breaks the tool's pipe. */
  void copyFrom(InputStream source) {
    try (source) {
      source.transferTo(this);
    } catch (Stop stopped) {
      // The call goes on, or has already been ended.
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public boolean offer(byte[] bytes, int offset, int length) {
    // Output that passes the limit is left to write(), since killing the call may wait.
    if (!sink.hasRoom(length)
        || remaining.getAndUpdate(left -> left < length ? left : left - length) < length) {
      return false;
    }
    count.addAndGet(length);
    try {
      sink.write(bytes, offset, length);
    } catch (IOException readerGone) {
      // The next offer is refused, and the write that follows it ends the copy.
    }
    return true;
  }

  @Override
  public void write(byte[] bytes, int offset, int length) throws IOException {
    long left = remaining.getAndAdd(-length);
    if (left < length) {
      atLimit.run();
    }
    int allowed = (int) Math.max(0, Math.min(left, length));
    if (!awaitRoom.test(allowed)) {
      throw new Stop();
    }
    count.addAndGet(allowed);
    try {
      sink.write(bytes, offset, allowed);
    } catch (IOException readerGone) {
      throw new Stop();
    }
    if (left < length) {
      throw new Stop();
    }
  }
}
