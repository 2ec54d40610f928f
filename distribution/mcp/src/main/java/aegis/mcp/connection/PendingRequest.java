package aegis.mcp.connection;

import aegis.mcp.wire.RpcException;
import aegis.mcp.wire.RpcMessage;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** A request that a server has yet to answer. It ends once, by a reply or by a failure. */
public final class PendingRequest {
  /**
   * Receives the reply or the failure. A failure may be delivered on the timer thread, so handling
   * it must not block.
   */
  public interface Callback {
    /** Is called before the request is sent, and so before the other two methods. */
    default void sending(PendingRequest request) {}

    void replied(RpcMessage response, int bytes);

    /** Receives a reason that may be shown to the agent. */
    void failed(String why, boolean atLimit);

    /** Returns a callback that completes a future, or fails it with an {@link RpcException}. */
    static Callback of(CompletableFuture<RpcMessage> reply) {
      return new Callback() {
        @Override
        public void replied(RpcMessage response, int bytes) {
          reply.complete(response);
        }

        @Override
        public void failed(String why, boolean atLimit) {
          reply.completeExceptionally(RpcException.failed(why));
        }
      };
    }
  }

  private static final Duration USER_INPUT_ALLOWANCE = Duration.ofMinutes(15);

  final String id;
  final Callback callback;
  final Duration timeout;
  final int size;
  private long startNanos = System.nanoTime();
  private int pauses;

  PendingRequest(String id, Callback callback, Duration timeout, int size) {
    this.id = id;
    this.callback = callback;
    this.timeout = timeout;
    this.size = size;
  }

  /** Returns the bytes that were sent. */
  public int size() {
    return size;
  }

  /** Extends the deadline while the server waits for the client, where a person may be typing. */
  public synchronized void pause() {
    pauses++;
  }

  /** Restarts the timeout, because the client has answered. */
  public synchronized void resume() {
    pauses--;
    startNanos = System.nanoTime();
  }

  synchronized boolean isOverdue() {
    Duration elapsed = Duration.ofNanos(System.nanoTime() - startNanos);
    return elapsed.minus(pauses > 0 ? USER_INPUT_ALLOWANCE : Duration.ZERO).compareTo(timeout) > 0;
  }
}
