package aegis.rung.kubernetes.pod;

import static java.nio.charset.StandardCharsets.UTF_8;

import aegis.init.PodInit;
import aegis.rung.kubernetes.api.ApiSocket;
import aegis.rung.kubernetes.api.ClusterClient;
import aegis.rung.kubernetes.files.Message;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.Optional;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import tools.jackson.databind.JsonNode;

/**
 * The messages to and from a connector, over the streams of an exec. Both ends give up when the
 * other has been silent for too long, so this sends heartbeats.
 */
final class ExecStream {
  private static final byte STDIN = 0;
  private static final byte STDOUT = 1;
  private static final byte STATUS = 3;
  private static final int HEARTBEATS_PER_SILENCE = 5;
  private static final int MAX_COMPLAINT = 1000;

  private final ApiSocket socket;
  private final Duration silence;
  private final ScheduledFuture<?> heartbeats;
  private final ReentrantLock sending = new ReentrantLock(true);
  private final ByteBuffer outgoing = ByteBuffer.allocate(1 + 2 * Message.MAX_PAYLOAD).put(STDIN);
  private final StringBuilder complaint = new StringBuilder();
  private ByteBuffer incoming = ByteBuffer.allocate(0);
  private volatile boolean exited;

  ExecStream(ApiSocket socket, Duration silence, ScheduledExecutorService timer) {
    this.socket = socket;
    this.silence = silence;
    long interval = silence.toMillis() / HEARTBEATS_PER_SILENCE;
    heartbeats =
        timer.scheduleWithFixedDelay(this::beat, interval, interval, TimeUnit.MILLISECONDS);
  }

  /**
   * Never blocks. If something else is being sent, that shows the host to be alive just as well.
   */
  private void beat() {
    if (!sending.tryLock()) {
      return;
    }
    try {
      if (socket.isIdle()) {
        send(Message.of(Message.Kind.HEARTBEAT));
      }
    } catch (IOException e) {
      close();
    } finally {
      sending.unlock();
    }
  }

  void stopHeartbeats() {
    heartbeats.cancel(false);
  }

  /** Sends a message. One about a file may be held back until the next of another kind. */
  void send(Message message) throws IOException {
    sending.lock();
    try {
      if (outgoing.remaining() < Message.HEADER_SIZE + message.payload().length) {
        flush();
      }
      message.writeTo(outgoing);
      switch (message.kind()) {
        case HEARTBEAT, CHANNEL, KILL, COLLECT -> flush();
        default -> {}
      }
    } finally {
      sending.unlock();
    }
  }

  private void flush() throws IOException {
    try {
      socket.send(outgoing.flip());
    } finally {
      outgoing.clear().put(STDIN);
    }
  }

  /** Waits for the next message. It throws when the exec has ended, or has gone silent. */
  Message receive() throws IOException {
    Optional<Message> message = Message.readFrom(incoming);
    while (message.isEmpty()) {
      byte[] part =
          socket.receive(silence).orElseThrow(() -> new EOFException("the pod is silent"));
      if (part.length > 1) {
        take(part[0], Arrays.copyOfRange(part, 1, part.length));
      }
      message = Message.readFrom(incoming);
    }
    return message.get();
  }

  private void take(byte stream, byte[] bytes) throws EOFException {
    if (stream == STDOUT) {
      incoming =
          ByteBuffer.allocate(incoming.remaining() + bytes.length).put(incoming).put(bytes).flip();
    } else if (stream == STATUS) {
      JsonNode status = ClusterClient.parse(bytes);
      exited =
          status.path("status").asString("").equals("Success")
              || status.path("reason").asString("").equals("NonZeroExitCode");
      throw new EOFException("the connector has ended");
    } else {
      complain(bytes);
    }
  }

  /** Tells whether the node has reported the connector's exit, which closes the init's channel. */
  boolean hasExited() {
    return exited;
  }

  synchronized void complain(byte[] text) {
    complaint.append(
        new String(
            text,
            0,
            Math.max(0, Math.min(text.length, MAX_COMPLAINT - complaint.length())),
            UTF_8));
  }

  /** Returns what the connector has reported of its own failure. */
  synchronized String complaint() {
    return PodInit.printable(complaint.toString());
  }

  void close() {
    stopHeartbeats();
    socket.close();
  }
}
