package aegis.daemon.call;

import static java.nio.charset.StandardCharsets.UTF_8;

import aegis.daemon.control.ControlConnection;
import aegis.daemon.control.ControlFrame;
import aegis.daemon.control.ControlServer;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.channels.ByteChannel;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.ReadableByteChannel;
import java.nio.channels.WritableByteChannel;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The standard streams and the signals of a client whose call has started. Each read and write is
 * made by the client, and fails as it did there. A stream has one request under way at a time.
 */
public final class ClientProcess {
  static final int MAX_CHUNK = 256 << 10;

  private static final byte[] EMPTY = {};

  private final ControlConnection connection;
  private final Stream stdin = new Stream(ControlFrame.Type.READ);
  private final Stream stdout = new Stream(ControlFrame.Type.STDOUT);
  private final Stream stderr = new Stream(ControlFrame.Type.STDERR);
  private final CompletableFuture<IntConsumer> signalListener = new CompletableFuture<>();
  private final CompletableFuture<Void> lost = new CompletableFuture<>();
  private volatile boolean exited;

  ClientProcess(ControlConnection connection) {
    this.connection = connection;
  }

  public ReadableByteChannel stdin() {
    return stdin;
  }

  public WritableByteChannel stdout() {
    return stdout;
  }

  public WritableByteChannel stderr() {
    return stderr;
  }

  /** The listener runs on another thread for each signal, those that came earlier included. */
  public void onSignal(IntConsumer listener) {
    signalListener.complete(listener);
  }

  /**
   * Sets what to do if the client dies. The streams fail only after it has run, so that a tool
   * never takes that death for the end of its input.
   */
  public void onLoss(Runnable action) {
    Future<?> unused = lost.thenRun(action);
  }

  /** Takes the client's frames until the connection ends. */
  void listen() {
    try {
      while (true) {
        take(connection.receive());
      }
    } catch (IOException ended) {
      // After its EXIT, every client closes the connection.
    } finally {
      if (!exited) {
        lost.complete(null);
      }
      List.of(stdin, stdout, stderr).forEach(Stream::close);
    }
  }

  private void take(ControlFrame frame) throws ProtocolException {
    switch (frame.type()) {
      case INPUT, READ_FAILED -> stdin.answer(frame);
      case STDOUT_WRITTEN -> stdout.answer(frame);
      case STDERR_WRITTEN -> stderr.answer(frame);
      case SIGNAL -> {
        if (frame.payload().length != 1) {
          throw new ProtocolException("a malformed signal from a client");
        }
        Future<?> unused =
            signalListener.thenAcceptAsync(
                listener -> listener.accept(frame.payload()[0]), ControlServer::execute);
      }
      default -> throw new ProtocolException("an unexpected frame from a client");
    }
  }

  void exit(int status) throws IOException {
    exited = true;
    connection.send(new ControlFrame(ControlFrame.Type.EXIT, new byte[] {(byte) status}));
  }

  private final class Stream implements ByteChannel {
    private final ControlFrame.Type request;
    private final ReentrantLock writing = new ReentrantLock();
    private ByteBuffer unread = ByteBuffer.wrap(EMPTY);
    private @Nullable ControlFrame answer;
    private boolean closed;

    Stream(ControlFrame.Type request) {
      this.request = request;
    }

    @Override
    public int read(ByteBuffer target) throws IOException {
      if (!unread.hasRemaining()) {
        if (unread.limit() == 0) {
          send(EMPTY);
        }
        unread = ByteBuffer.wrap(awaitAnswer());
        // The client reads the next chunk while this one goes to the tool.
        if (unread.hasRemaining()) {
          send(EMPTY);
        }
      }
      int count = Math.min(unread.remaining(), target.remaining());
      target.put(unread.array(), unread.position(), count);
      unread.position(unread.position() + count);
      return unread.limit() == 0 ? -1 : count;
    }

    @Override
    public int write(ByteBuffer source) throws IOException {
      byte[] chunk = new byte[Math.min(source.remaining(), MAX_CHUNK)];
      source.get(chunk);
      writing.lock();
      try {
        send(chunk);
        awaitAnswer();
      } finally {
        writing.unlock();
      }
      return chunk.length;
    }

    private void send(byte[] payload) {
      try {
        connection.send(new ControlFrame(request, payload));
      } catch (IOException gone) {
        // The listening thread sees that too, and closes this stream when the tool is dead.
      }
    }

    /** Returns the bytes that were read, if any. */
    private synchronized byte[] awaitAnswer() throws IOException {
      try {
        while (answer == null && !closed) {
          wait();
        }
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        closed = true;
      }
      ControlFrame frame = answer;
      answer = null;
      if (frame == null) {
        throw new ClosedChannelException();
      }
      if (frame.type() != ControlFrame.Type.INPUT && frame.payload().length > 0) {
        throw new IOException(new String(frame.payload(), UTF_8));
      }
      return frame.payload();
    }

    synchronized void answer(ControlFrame frame) {
      answer = frame;
      notifyAll();
    }

    @Override
    public synchronized boolean isOpen() {
      return !closed;
    }

    @Override
    public synchronized void close() {
      closed = true;
      notifyAll();
    }
  }
}
