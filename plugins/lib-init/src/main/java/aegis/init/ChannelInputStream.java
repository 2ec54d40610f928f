package aegis.init;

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

  private final int stream;
  private final Consumer<Frame> reply;
  private final Deque<ByteBuffer> chunks = new ArrayDeque<>();
  private int credit = InitProtocol.WINDOW;
  private int consumed;
  private boolean ended;
  private boolean closed;

  ChannelInputStream(int stream, Consumer<Frame> reply) {
    this.stream = stream;
    this.reply = reply;
  }

  synchronized void offer(byte[] bytes) throws ProtocolException {
    credit -= bytes.length;
    if (ended || credit < 0) {
      throw new ProtocolException("more output than it had credit for");
    }
    if (closed) {
      return;
    }
    ByteBuffer last = chunks.peekLast();
    if (last != null && last.capacity() - last.limit() >= bytes.length) {
      int end = last.limit();
      last.limit(end + bytes.length).put(end, bytes);
    } else {
      byte[] buffer = bytes.length < MIN_CHUNK ? Arrays.copyOf(bytes, MIN_CHUNK) : bytes;
      chunks.add(ByteBuffer.wrap(buffer, 0, bytes.length));
    }
    notifyAll();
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
    ByteBuffer taken = length == 0 ? ByteBuffer.allocate(0) : take(length);
    if (taken == null) {
      return -1;
    }
    int count = taken.remaining();
    taken.get(bytes, offset, count);
    return count;
  }

  /** Writes each frame's own array to the target, which avoids a copy. */
  @Override
  public long transferTo(OutputStream target) throws IOException {
    long total = 0;
    for (ByteBuffer taken = take(InitProtocol.MAX_DATA);
        taken != null;
        taken = take(InitProtocol.MAX_DATA)) {
      target.write(taken.array(), taken.arrayOffset(), taken.remaining());
      total += taken.remaining();
    }
    return total;
  }

  private @Nullable ByteBuffer take(int maxBytes) throws InterruptedIOException {
    ByteBuffer taken;
    int newCredit = 0;
    synchronized (this) {
      while (chunks.isEmpty() && !ended && !closed) {
        InterruptibleWait.await(this);
      }
      ByteBuffer first = chunks.peek();
      if (first == null) {
        return null;
      }
      taken = first.slice(first.position(), Math.min(maxBytes, first.remaining()));
      if (!first.position(first.position() + taken.remaining()).hasRemaining()) {
        chunks.remove();
      }
      consumed += taken.remaining();
      if (consumed >= InitProtocol.WINDOW / 4) {
        newCredit = consumed;
        credit += consumed;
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
