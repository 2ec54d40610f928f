package aegis.init;

import aegis.spi.NonBlockingOutput;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Reads a stream that the tool writes. It buffers no more than the credit that it has given. */
final class ChannelInputStream extends InputStream {
  /**
   * Smaller frames share a buffer, so that many tiny frames use no more memory than their bytes.
   */
  private static final int MIN_CHUNK = 2048;

  /** Credit is given once this much has been read. */
  private static final int CREDIT_BATCH = InitProtocol.WINDOW / 4;

  private final int stream;
  private final Consumer<Frame> reply;
  private final Deque<ByteBuffer> chunks = new ArrayDeque<>();
  private int credit = InitProtocol.WINDOW;
  private int consumed;
  private long credited;
  private boolean ended;
  private boolean closed;

  /** The target of {@link #transferTo}, while that has written all that it took. */
  private @Nullable NonBlockingOutput idleTarget;

  ChannelInputStream(int stream, Consumer<Frame> reply) {
    this.stream = stream;
    this.reply = reply;
  }

  /** Copies the bytes of a DATA frame to the reader's target if it can, and else to the queue. */
  synchronized void offer(Frame data) throws ProtocolException {
    int length = data.length();
    credit -= length;
    if (ended || credit < 0) {
      throw new ProtocolException("more output than it had credit for");
    }
    if (closed) {
      return;
    }
    if (idleTarget == null || !chunks.isEmpty() || !idleTarget.offer(data.payload(), 0, length)) {
      enqueue(data.payload(), length);
      notifyAll();
    } else {
      consumed += length;
      // The reader gives the credit, since the channel's thread must never wait to send.
      if (consumed >= CREDIT_BATCH) {
        notifyAll();
      }
    }
  }

  private void enqueue(byte[] bytes, int length) {
    ByteBuffer last = chunks.peekLast();
    if (last != null && last.capacity() - last.limit() >= length) {
      int end = last.limit();
      last.limit(end + length).put(end, bytes, 0, length);
    } else {
      chunks.add(ByteBuffer.wrap(Arrays.copyOf(bytes, Math.max(length, MIN_CHUNK)), 0, length));
    }
  }

  synchronized void end() {
    ended = true;
    notifyAll();
  }

  @Override
  public int read() throws IOException {
    byte[] one = new byte[1];
    return read(one, 0, 1) < 0 ? -1 : one[0] & 0xFF;
  }

  @Override
  public int read(byte[] bytes, int offset, int length) throws IOException {
    Objects.checkFromIndexSize(offset, length, bytes.length);
    ByteBuffer taken = length == 0 ? ByteBuffer.allocate(0) : take(length, null);
    if (taken == null) {
      return -1;
    }
    int count = taken.remaining();
    taken.get(bytes, offset, count);
    return count;
  }

  /** Writes each chunk's own array to the target, which avoids a copy. */
  @Override
  public long transferTo(OutputStream target) throws IOException {
    NonBlockingOutput direct = target instanceof NonBlockingOutput output ? output : null;
    long before = total();
    try {
      for (ByteBuffer taken; (taken = take(InitProtocol.MAX_DATA, direct)) != null; ) {
        if (taken.hasRemaining()) {
          target.write(taken.array(), taken.arrayOffset(), taken.remaining());
        }
      }
    } finally {
      synchronized (this) {
        idleTarget = null;
      }
    }
    return total() - before;
  }

  private synchronized long total() {
    return credited + consumed;
  }

  /** Returns null at the end, and no bytes if all that has come went straight to the target. */
  private @Nullable ByteBuffer take(int maxBytes, @Nullable NonBlockingOutput target)
      throws InterruptedIOException {
    ByteBuffer taken = ByteBuffer.allocate(0);
    int newCredit = 0;
    synchronized (this) {
      idleTarget = target;
      while (chunks.isEmpty() && consumed < CREDIT_BATCH && !ended && !closed) {
        InterruptibleWait.await(this);
      }
      ByteBuffer first = chunks.peek();
      if (first != null) {
        idleTarget = null;
        taken = first.slice(first.position(), Math.min(maxBytes, first.remaining()));
        if (!first.position(first.position() + taken.remaining()).hasRemaining()) {
          chunks.remove();
        }
        consumed += taken.remaining();
      } else if (ended || closed) {
        return null;
      }
      if (consumed >= CREDIT_BATCH) {
        newCredit = consumed;
        credit += consumed;
        credited += consumed;
        consumed = 0;
      }
    }
    // Outside the lock: sending may wait for the init, which may be waiting for offer().
    if (newCredit > 0) {
      reply.accept(Frame.number(FrameType.CREDIT, stream, newCredit));
    }
    return taken;
  }

  @Override
  public void close() {
    boolean closedEarly;
    synchronized (this) {
      closedEarly = !closed && !ended;
      closed = true;
      chunks.clear();
      notifyAll();
    }
    if (closedEarly) {
      reply.accept(Frame.end(stream));
    }
  }
}
