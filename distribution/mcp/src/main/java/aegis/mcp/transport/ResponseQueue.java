package aegis.mcp.transport;

import aegis.mcp.client.ReplyChannel;
import aegis.mcp.runtime.GatewayContext;
import aegis.mcp.wire.Payload;
import aegis.mcp.wire.RpcException;
import aegis.mcp.wire.RpcMessage;
import aegis.mcp.wire.SendQueue;
import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The queue of messages to one client's stream. It keeps a slow reader from blocking other threads.
 */
final class ResponseQueue implements ReplyChannel, AutoCloseable {
  /** How long a client may go without reading while messages wait for it. */
  static final Duration MAX_STALL = Duration.ofSeconds(30);

  private static final long MAX_NOTIFICATION_BYTES = 8L << 20;

  private final GatewayContext context;
  private final SendQueue queue;
  private final Set<Thread> writers = new HashSet<>();
  private volatile @Nullable Payload last;
  private volatile int errorCode;

  /** If {@code mayCutOff} is set, a slow client is disconnected when others need its memory. */
  ResponseQueue(GatewayContext context, boolean mayCutOff) {
    this.context = context;
    queue = new SendQueue(context.memory(), mayCutOff ? this::disconnect : null);
  }

  SendQueue queue() {
    return queue;
  }

  /** Drops the message if the client is too far behind, or there is no room. */
  @Override
  public void send(RpcMessage message) {
    try {
      Payload payload = Payload.of(message.tree(), context.memory(), Duration.ZERO);
      if (message.isRequest()) {
        queue.add(payload);
      } else if (!queue.offer(payload, MAX_NOTIFICATION_BYTES)) {
        dropped(
            "it has more than " + (MAX_NOTIFICATION_BYTES >> 20) + "MiB of notifications unread");
      }
    } catch (RpcException noRoom) {
      dropped("there is no room within " + context.memory());
    }
  }

  private void dropped(String why) {
    context.notices().reportThrottled("dropped messages", "dropped a message to a client: " + why);
  }

  /** Adds the last message, which is empty if no response is due. */
  @Override
  public void finish(@Nullable Payload response, int code) {
    Payload payload = response != null ? response : new Payload(context.memory());
    errorCode = code;
    last = payload;
    queue.add(payload);
  }

  boolean isLast(Payload message) {
    return message.equals(last);
  }

  /** Returns the code of the last message if that is an error, or else 0. */
  int errorCode() {
    return errorCode;
  }

  /**
   * Registers this thread to be interrupted if the client is cut off. The interrupt closes the
   * connection.
   */
  synchronized void attach() {
    writers.add(Thread.currentThread());
  }

  /** Undoes {@link #attach}, and tells whether no thread is left. */
  synchronized boolean detach() {
    writers.remove(Thread.currentThread());
    return writers.isEmpty();
  }

  /** Closes the queue, and interrupts a write that the client may never read. */
  synchronized void abandon() {
    if (queue.count() > 0) {
      writers.forEach(Thread::interrupt);
    }
    close();
  }

  private synchronized void disconnect() {
    writers.forEach(Thread::interrupt);
    context
        .notices()
        .reportThrottled(
            "slow clients",
            "cut off a client that read nothing for %d s, or read too slowly while others needed room within %s"
                .formatted(MAX_STALL.toSeconds(), context.memory()));
  }

  @Override
  public void close() {
    queue.close();
  }
}
