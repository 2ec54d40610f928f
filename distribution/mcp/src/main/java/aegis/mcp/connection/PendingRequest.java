package aegis.mcp.connection;

import aegis.mcp.wire.RpcException;
import aegis.mcp.wire.RpcMessage;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** A request that a server has yet to answer. It ends once, by a reply or by a failure. */
public final class PendingRequest {
  /** Whoever waits for the reply. A failure may come on the clock's thread, and must not block. */
  public interface Asker {
    /** Comes before the request is sent, and so before either of the others. */
    default void sending(PendingRequest request) {}

    void replied(RpcMessage response, int bytes);

    /** Takes words that are fit for the agent. */
    void failed(String why, boolean atLimit);

    /** Returns an asker that completes a future, or fails it with an {@link RpcException}. */
    static Asker of(CompletableFuture<RpcMessage> reply) {
      return new Asker() {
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

  private static final Duration FOR_A_PERSON = Duration.ofMinutes(15);

  final String id;
  final Asker asker;
  final Duration allowed;
  final int size;
  private long since = System.nanoTime();
  private int waits;

  PendingRequest(String id, Asker asker, Duration allowed, int size) {
    this.id = id;
    this.asker = asker;
    this.allowed = allowed;
    this.size = size;
  }

  /** Returns the bytes that were sent. */
  public int size() {
    return size;
  }

  /** Says that the server waits for the client, where a person may be typing. */
  public synchronized void pause() {
    waits++;
  }

  /** Says that the client has answered, so that the server has its time anew. */
  public synchronized void resume() {
    waits--;
    since = System.nanoTime();
  }

  synchronized boolean isOverdue() {
    Duration taken = Duration.ofNanos(System.nanoTime() - since);
    return taken.minus(waits > 0 ? FOR_A_PERSON : Duration.ZERO).compareTo(allowed) > 0;
  }
}
