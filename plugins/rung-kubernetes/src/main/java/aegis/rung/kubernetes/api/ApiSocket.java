package aegis.rung.kubernetes.api;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.fabric8.kubernetes.client.http.WebSocket;
import java.io.EOFException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** A WebSocket to the API server, with blocking methods. It holds at most one unread message. */
public final class ApiSocket implements WebSocket.Listener, AutoCloseable {
  private static final int NORMAL_CLOSURE = 1000;
  private static final long SEND_POLL_NANOS = 100_000;
  private static final long MAX_SEND_POLL_NANOS = 20_000_000;

  private final Deque<byte[]> received = new ArrayDeque<>();
  private volatile @Nullable WebSocket socket;
  private volatile boolean closed;

  ApiSocket() {}

  @Override
  public void onOpen(WebSocket opened) {
    socket = opened;
    if (closed) {
      close();
    }
  }

  @Override
  public void onMessage(WebSocket from, String text) {
    offer(text.getBytes(UTF_8));
  }

  @Override
  public void onMessage(WebSocket from, ByteBuffer message) {
    byte[] bytes = new byte[message.remaining()];
    message.get(bytes);
    offer(bytes);
  }

  private synchronized void offer(byte[] message) {
    if (closed) {
      requireNonNull(socket).request();
    } else {
      received.add(message);
      notifyAll();
    }
  }

  @Override
  public void onClose(WebSocket from, int code, String reason) {
    close();
  }

  @Override
  public void onError(WebSocket from, Throwable error) {
    close();
  }

  /**
   * Waits for the next message.
   *
   * @return nothing if none came in time
   * @throws EOFException if the socket has closed
   */
  public Optional<byte[]> receive(Duration timeout) throws IOException {
    Optional<byte[]> message = take(System.nanoTime() + timeout.toNanos());
    if (message.isPresent()) {
      requireNonNull(socket).request();
    }
    return message;
  }

  private synchronized Optional<byte[]> take(long deadline) throws IOException {
    try {
      while (received.isEmpty() && !closed && deadline - System.nanoTime() > 0) {
        TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException();
    }
    if (received.isEmpty() && closed) {
      throw new EOFException("the connection to the API server has closed");
    }
    return Optional.ofNullable(received.poll());
  }

  /** Tells whether {@link #send} would return at once. */
  public boolean isIdle() {
    return requireNonNull(socket).queueSize() == 0;
  }

  /**
   * Sends a message once the last has gone, as the JDK demands. One thread at a time may call it.
   */
  public void send(ByteBuffer message) throws IOException {
    for (long pause = SEND_POLL_NANOS;
        !closed && !isIdle();
        pause = Math.min(2 * pause, MAX_SEND_POLL_NANOS)) {
      LockSupport.parkNanos(pause);
    }
    if (closed || !requireNonNull(socket).send(message)) {
      throw new EOFException("the connection to the API server has closed");
    }
  }

  @Override
  public void close() {
    synchronized (this) {
      closed = true;
      notifyAll();
    }
    WebSocket open = socket;
    if (open != null) {
      open.sendClose(NORMAL_CLOSURE, "");
      open.request();
    }
  }
}
