package aegis.rung.kubernetes.pod;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import aegis.init.ChannelThreads;
import aegis.init.InitTransport;
import aegis.rung.kubernetes.files.Download;
import aegis.rung.kubernetes.files.Message;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** Carries the init's channel, and the files, to and from a pod. */
final class PodTransport implements InitTransport {
  /** A running download, and its end. */
  private record Collecting(Download download, CompletableFuture<Void> done) {}

  private final ExecStream stream;
  private final Duration silence;
  private final boolean outlastsInit;
  private final AtomicBoolean killed = new AtomicBoolean();

  /** Completes when the tool is known to be dead, or has had the time to end by itself. */
  private final CompletableFuture<Void> dead = new CompletableFuture<>();

  private volatile @Nullable Collecting collecting;
  private volatile boolean initEnded;
  private volatile boolean ended;
  private volatile boolean lost;

  /** With {@code outlastsInit}, files can still be collected after a kill, for one silence. */
  PodTransport(ExecStream stream, Duration silence, boolean outlastsInit) {
    this.outlastsInit = outlastsInit;
    this.stream = stream;
    this.silence = silence;
  }

  private final InputStream in =
      new InputStream() {
        private ByteBuffer unread = ByteBuffer.allocate(0);

        @Override
        public int read() {
          byte[] one = new byte[1];
          return read(one, 0, 1) < 0 ? -1 : one[0] & 0xFF;
        }

        @Override
        public int read(byte[] bytes, int offset, int length) {
          while (!unread.hasRemaining() && length > 0) {
            if (initEnded) {
              return -1;
            }
            unread = ByteBuffer.wrap(receive());
          }
          int count = Math.min(length, unread.remaining());
          unread.get(bytes, offset, count);
          return count;
        }

        /** The channel's reader stops at an error. The init's exit must be heard all the same. */
        @Override
        public void close() {
          kill();
          while (!initEnded) {
            receive();
          }
        }
      };

  private final OutputStream out =
      new OutputStream() {
        @Override
        public void write(int one) throws IOException {
          write(new byte[] {(byte) one}, 0, 1);
        }

        @Override
        public void write(byte[] bytes, int offset, int length) throws IOException {
          for (int from = offset; from < offset + length; from += Message.MAX_PAYLOAD) {
            int to = Math.min(offset + length, from + Message.MAX_PAYLOAD);
            send(new Message(Message.Kind.CHANNEL, Arrays.copyOfRange(bytes, from, to)));
          }
        }
      };

  @Override
  public InputStream in() {
    return in;
  }

  @Override
  public OutputStream out() {
    return out;
  }

  void send(Message message) throws IOException {
    if (killed.get()) {
      throw new EOFException("the pod has ended");
    }
    stream.send(message);
  }

  /** Handles one message, and returns the bytes of the channel that it held. */
  private byte[] receive() {
    try {
      Message message = stream.receive();
      switch (message.kind()) {
        case CHANNEL -> {
          return message.payload();
        }
        case HEARTBEAT -> {}
        case FAILED -> stream.complain(message.payload());
        case ENDED -> onInitEnded();
        default -> receiveFile(message);
      }
    } catch (ProtocolException e) {
      stream.complain(String.valueOf(e.getMessage()).getBytes(UTF_8));
      end(false);
    } catch (IOException e) {
      end(stream.hasExited());
    }
    return new byte[0];
  }

  private void receiveFile(Message message) throws ProtocolException {
    Collecting running = collecting;
    if (running == null) {
      throw new ProtocolException("the pod sent a file that it was not asked for");
    }
    try {
      if (!running.done().isDone() && running.download().receive(message)) {
        running.done().complete(null);
      }
    } catch (IOException e) {
      running.done().completeExceptionally(e);
    }
  }

  private void onInitEnded() throws ProtocolException {
    if (initEnded) {
      throw new ProtocolException("the pod reported its end twice");
    }
    if (!outlastsInit) {
      end(true);
      return;
    }
    lost = !killed.get();
    initEnded = true;
    dead.complete(null);
    kill();
    ChannelThreads.POOL.execute(
        () -> {
          while (!ended) {
            receive();
          }
        });
  }

  private void end(boolean toolIsDead) {
    lost |= !killed.get();
    initEnded = true;
    ended = true;
    stream.close();
    Collecting running = collecting;
    if (running != null) {
      running.done().completeExceptionally(new EOFException("the pod has ended"));
    }
    if (toolIsDead) {
      dead.complete(null);
    }
    kill();
  }

  /** Fetches the changes. One thread at a time may call this, and none after it has failed. */
  void collect(Download download) throws IOException {
    Collecting running = new Collecting(download, new CompletableFuture<>());
    collecting = running;
    for (Message request : download.requests()) {
      stream.send(request);
    }
    try {
      running.done().get();
    } catch (ExecutionException e) {
      throw (IOException) requireNonNull(e.getCause());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("interrupted");
    }
  }

  boolean isConnected() {
    return !ended;
  }

  /** Tells whether the connection ended before the host had asked for that. */
  boolean wasLost() {
    return lost;
  }

  /**
   * Needs no request to the API server. If the message is held up, the missing heartbeats do it.
   */
  @Override
  @SuppressWarnings("FutureReturnValueIgnored") // It returns the same future.
  public void kill() {
    if (killed.getAndSet(true)) {
      return;
    }
    stream.stopHeartbeats();
    dead.completeOnTimeout(null, silence.plusSeconds(1).toMillis(), TimeUnit.MILLISECONDS);
    if (!initEnded) {
      ChannelThreads.POOL.execute(this::sendKill);
    }
  }

  private void sendKill() {
    try {
      stream.send(Message.of(Message.Kind.KILL));
    } catch (IOException e) {
      stream.close();
    }
  }

  @Override
  public void awaitDeath() {
    kill();
    dead.join();
    if (!outlastsInit) {
      close();
    }
  }

  /** Ends the connector, and so the pod. */
  void close() {
    stream.close();
  }

  /** Only the API server knows. {@link PodSandbox} asks it. */
  @Override
  public boolean ranOutOfMemory() {
    return false;
  }

  @Override
  public String complaint() {
    return stream.complaint();
  }
}
