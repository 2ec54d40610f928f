package aegis.mcp.transport;

import aegis.mcp.client.ReplyChannel;
import aegis.mcp.runtime.GatewayContext;
import aegis.mcp.runtime.ReadLoop;
import aegis.mcp.session.McpSession;
import aegis.mcp.session.McpSessions;
import aegis.mcp.users.Caller;
import aegis.mcp.wire.LineReader;
import aegis.mcp.wire.Payload;
import aegis.mcp.wire.Protocol;
import aegis.mcp.wire.RawMessage;
import aegis.mcp.wire.RpcException;
import aegis.mcp.wire.RpcMessage;
import aegis.mcp.wire.SendQueue;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * Serves one client as one conversation on a pair of streams, with one message on each line. Output
 * is queued and a blocked write is left to another thread, so cancellations are still read while
 * the client is not reading.
 */
public final class StdioTransport implements ReplyChannel {
  /**
   * How long open requests may run after the input ends, for a script that pipes in its requests
   * and waits for the answers.
   */
  private static final Duration DRAIN_TIMEOUT = Duration.ofSeconds(10);

  private static final int MAX_UNREAD_RESPONSES = 4096;

  private final GatewayContext context;
  private final ResponseQueue responses;
  private final SendQueue queue;
  private final OutputStream out;
  private final ReentrantLock writing = new ReentrantLock();
  private final Semaphore writerWakeUps = new Semaphore(0);
  private volatile boolean stalled;

  private StdioTransport(GatewayContext context, OutputStream out) {
    this.context = context;
    this.out = out;
    responses = new ResponseQueue(context, false);
    queue = responses.queue();
  }

  /** Serves until the input ends, or until the client is cut off for not reading. */
  public static void serve(McpSessions mcpSessions, InputStream in, OutputStream out)
      throws IOException {
    new StdioTransport(mcpSessions.context(), out).serve(mcpSessions, in);
  }

  private void serve(McpSessions mcpSessions, InputStream in) throws IOException {
    context.threads().execute(this::runWriter);
    try (responses) {
      try (McpSession mcpSession =
          mcpSessions.open(Caller.anonymous("stdio"), "stdio", this::send)) {
        read(in, mcpSession);
        if (!stalled) {
          mcpSession.drain(DRAIN_TIMEOUT);
        }
      }
      if (stalled
          || !queue.awaitWhileReading(unread -> unread.count() == 0, ResponseQueue.MAX_STALL)) {
        reportCutOff();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } finally {
      writerWakeUps.release();
    }
  }

  private void reportCutOff() {
    context
        .notices()
        .report(
            "cut off the client, which read nothing for %d s with %d messages unread"
                .formatted(ResponseQueue.MAX_STALL.toSeconds(), queue.count()));
  }

  /** Returns at the end of the input, or once the client has {@link #stalled}. */
  private void read(InputStream in, McpSession mcpSession)
      throws IOException, InterruptedException {
    // Waiting for memory would hold up the cancellations that follow.
    LineReader lines = new LineReader(in, Protocol.MAX_BYTES, context.memory(), Duration.ZERO);
    CompletableFuture<Void> end = new CompletableFuture<>();
    new ReadLoop(
            context.threads(),
            lines,
            line -> take(line, mcpSession),
            failure -> {
              if (failure == null) {
                end.complete(null);
              } else {
                end.completeExceptionally(failure);
              }
            })
        .start();
    try {
      end.get();
    } catch (ExecutionException e) {
      if (e.getCause() instanceof IOException failure) {
        throw failure;
      }
      throw new IllegalStateException("could not read from the client: " + e.getCause(), e);
    }
  }

  /** Handles a line, and returns false if the client is to be cut off. */
  private boolean take(RawMessage line, McpSession mcpSession) throws InterruptedException {
    try {
      mcpSession.receive(line.parse(Protocol.MAX_VALUES), line.memory(), this);
    } catch (RpcException e) {
      context.notices().refusedClient(e);
      finish(Payload.ofShort(e.toResponse(line.recoverId()), context.memory()), e.code());
    }
    stalled =
        !queue.awaitWhileReading(
            unread -> unread.requiredCount() < MAX_UNREAD_RESPONSES, ResponseQueue.MAX_STALL);
    return !stalled;
  }

  private void runWriter() {
    while (!queue.isClosed()) {
      writerWakeUps.acquireUninterruptibly();
      writerWakeUps.drainPermits();
      writeQueued();
    }
  }

  /** Writes all that is queued, unless another thread is doing so. */
  private void writeQueued() {
    // The queue is checked again after unlocking, for a message whose sender found the lock taken.
    while (queue.count() > 0 && writing.tryLock()) {
      try {
        for (Payload message; (message = queue.poll()) != null; ) {
          queue.write(message.endLine(), out);
          out.flush();
        }
      } catch (IOException | RuntimeException | OutOfMemoryError broken) {
        // Usually the client has left, and the end of its input follows.
        queue.close();
      } finally {
        writing.unlock();
      }
    }
  }

  @Override
  public void send(RpcMessage message) {
    responses.send(message);
    writerWakeUps.release();
  }

  @Override
  public void finish(@Nullable Payload response, int errorCode) {
    if (response != null) {
      queue.add(response);
      if (!ReadLoop.defer(this::writeQueued)) {
        writerWakeUps.release();
      }
    }
  }
}
