package aegis.mcp.remote;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import aegis.mcp.runtime.GatewayThreads;
import aegis.mcp.wire.Json;
import aegis.mcp.wire.Protocol;
import aegis.mcp.wire.RpcMessage;
import aegis.spi.Exit;
import aegis.spi.Running;
import com.fasterxml.jackson.databind.JsonNode;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * One conversation's session with a remote server. Each line of its stdin is posted, and each
 * message from the server becomes a line of its stdout. Stderr takes failures, for the operator.
 */
final class RemoteSession implements Running {
  /**
   * A server could otherwise tie up a thread with each request of its own, by not taking the
   * answer.
   */
  private static final int MAX_EXCHANGES = 1200;

  private final RemoteEndpoint endpoint;
  private final GatewayThreads threads;
  private final RequestHeaders headers = new RequestHeaders();
  private final LinePipe stdout = new LinePipe();
  private final LinePipe stderr = new LinePipe();
  private final Set<RemoteExchange> exchanges = ConcurrentHashMap.newKeySet();
  private final AtomicReference<@Nullable Exit> exit = new AtomicReference<>();
  private final CountDownLatch ended = new CountDownLatch(1);

  /** Requests wait for this, so that none overtakes the end of the handshake. */
  private volatile CountDownLatch handshake = new CountDownLatch(0);

  private final OutputStream stdin =
      new OutputStream() {
        private ByteArrayOutputStream line = new ByteArrayOutputStream();

        @Override
        public void write(int one) throws IOException {
          write(new byte[] {(byte) one}, 0, 1);
        }

        @Override
        public synchronized void write(byte[] bytes, int offset, int length) throws IOException {
          int start = offset;
          for (int at = offset; at < offset + length; at++) {
            if (bytes[at] == '\n') {
              line.write(bytes, start, at - start);
              byte[] whole = line.toByteArray();
              line = new ByteArrayOutputStream();
              post(whole);
              start = at + 1;
            }
          }
          line.write(bytes, start, offset + length - start);
        }

        @Override
        public void close() {
          end(Exit.withCode(0));
        }
      };

  RemoteSession(RemoteEndpoint endpoint, GatewayThreads threads) {
    this.endpoint = endpoint;
    this.threads = threads;
  }

  RemoteEndpoint endpoint() {
    return endpoint;
  }

  RequestHeaders headers() {
    return headers;
  }

  /** Never waits for the server. */
  private void post(byte[] line) throws IOException {
    RpcMessage message = RpcMessage.of(Json.parse(line));
    if (message.method().equals(Protocol.CANCELLED)) {
      JsonNode id = message.params().path("requestId");
      List<RemoteExchange> cancelled =
          exchanges.stream().filter(exchange -> exchange.awaits(id)).toList();
      cancelled.forEach(RemoteExchange::cancel);
      // A modern server takes the end of the request's connection as the cancellation.
      if (cancelled.stream().allMatch(RemoteExchange::isModern)) {
        return;
      }
    }
    RemoteExchange exchange = new RemoteExchange(this, message);
    CountDownLatch before = handshake;
    if (message.method().equals("notifications/initialized")) {
      CountDownLatch sent = new CountDownLatch(1);
      handshake = sent;
      start(
          exchange,
          () -> {
            try {
              exchange.post(line);
            } finally {
              sent.countDown();
            }
            exchange.listen();
          });
    } else {
      start(
          exchange,
          () -> {
            before.await();
            exchange.post(line);
          });
    }
  }

  private void start(RemoteExchange exchange, RemoteExchange.Work work) throws IOException {
    exchanges.add(exchange);
    if (exit.get() != null) {
      exchanges.remove(exchange);
      throw new IOException("the session has ended");
    }
    Runnable task =
        () -> {
          try {
            exchange.run(work);
          } finally {
            exchanges.remove(exchange);
          }
        };
    if (exchanges.size() > MAX_EXCHANGES || !threads.tryExecute(task)) {
      end(Exit.killed());
    }
  }

  void deliver(JsonNode message) throws InterruptedException {
    stdout.put(Json.line(message));
  }

  void log(String text) throws InterruptedException {
    stderr.put((endpoint + ": " + endpoint.mask().text(text) + "\n").getBytes(UTF_8));
  }

  /** Ends every request at once, and then tells the server if it can. */
  void end(Exit how) {
    if (exit.compareAndSet(null, how)) {
      stdout.close();
      stderr.close();
      exchanges.forEach(RemoteExchange::cancel);
      ended.countDown();
      if (headers.hasSession()) {
        threads.tryExecute(this::delete);
      }
    }
  }

  private void delete() {
    try {
      endpoint.send(headers.request().DELETE().timeout(Duration.ofSeconds(10))).body().close();
    } catch (IOException | InterruptedException unreachable) {
      // The server will let the session expire.
    }
  }

  @Override
  public OutputStream stdin() {
    return stdin;
  }

  @Override
  public InputStream stdout() {
    return stdout;
  }

  @Override
  public InputStream stderr() {
    return stderr;
  }

  @Override
  public Exit await() throws InterruptedException {
    ended.await();
    return requireNonNull(exit.get());
  }
}
