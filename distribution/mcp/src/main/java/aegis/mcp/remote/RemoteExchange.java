package aegis.mcp.remote;

import aegis.mcp.memory.MemoryBudget;
import aegis.mcp.wire.Json;
import aegis.mcp.wire.Protocol;
import aegis.mcp.wire.RawMessage;
import aegis.mcp.wire.RawMessageBuilder;
import aegis.mcp.wire.RpcException;
import aegis.mcp.wire.RpcMessage;
import aegis.spi.Exit;
import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.io.InputStream;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/** One message to a remote server, and all that the server sends in return. */
final class RemoteExchange {
  interface Work {
    void run() throws IOException, InterruptedException;
  }

  private static final int MAX_MESSAGE_BYTES = 64 << 20;
  private static final int MAX_ERROR_BYTES = 64 << 10;
  private static final Duration MAX_WAIT_FOR_RECEIPT = Duration.ofSeconds(30);

  private final RemoteSession session;
  private final RpcMessage message;
  private final EventStream events = new EventStream(RemoteExchange::newBuilder);
  private boolean answered;

  // The monitor guards these.
  private @Nullable Thread thread;
  private InputStream body = InputStream.nullInputStream();
  private boolean cancelled;

  RemoteExchange(RemoteSession session, RpcMessage message) {
    this.session = session;
    this.message = message;
  }

  private static RawMessageBuilder newBuilder() {
    return new RawMessageBuilder(MAX_MESSAGE_BYTES, MemoryBudget.ofHeap(), MemoryBudget.MAX_WAIT);
  }

  boolean awaits(JsonNode id) {
    return message.isRequest() && message.id().equals(id);
  }

  boolean isModern() {
    return Protocol.isModern(message);
  }

  /** Does the work on this thread, unless the exchange is cancelled. */
  void run(Work work) {
    synchronized (this) {
      if (cancelled) {
        return;
      }
      thread = Thread.currentThread();
    }
    try {
      work.run();
    } catch (IOException | InterruptedException wasCancelled) {
      // Any other failure has been reported where it happened.
    } finally {
      synchronized (this) {
        thread = null;
        cancel();
      }
    }
  }

  /** A read of the body ends only if that is closed and the thread is interrupted too. */
  synchronized void cancel() {
    cancelled = true;
    try {
      body.close();
    } catch (IOException broken) {
      // The connection is closed all the same.
    }
    if (thread != null) {
      thread.interrupt();
    }
  }

  private synchronized void stopIfCancelled() throws InterruptedException {
    if (cancelled) {
      throw new InterruptedException();
    }
  }

  private HttpResponse<InputStream> send(HttpRequest.Builder request)
      throws IOException, InterruptedException {
    HttpResponse<InputStream> response = session.endpoint().send(request);
    synchronized (this) {
      body.close();
      body = response.body();
    }
    stopIfCancelled();
    return response;
  }

  /** Posts the message. A request gets an answer in any case: the server's, or an error. */
  void post(byte[] line) throws InterruptedException {
    try {
      HttpRequest.Builder request = session.headers().post(message, line);
      // The gateway cancels a request at its time limit. Other messages have none.
      HttpResponse<InputStream> response =
          send(message.isRequest() ? request : request.timeout(MAX_WAIT_FOR_RECEIPT));
      if (response.statusCode() / 100 != 2) {
        rejected(response);
      } else if (message.isRequest()) {
        readAnswer(response);
      }
    } catch (IOException e) {
      stopIfCancelled();
      fail("could not be reached", describe(e), isHandshake());
    } catch (RpcException e) {
      fail(
          "sent a message that is malformed or too large",
          String.valueOf(e.getMessage()),
          isHandshake());
    }
  }

  private static String describe(IOException failure) {
    if (failure instanceof RemoteEndpoint.RedirectException) {
      return String.valueOf(failure.getMessage());
    }
    return failure instanceof SSLException
        ? "TLS failed. If its authority is private, name that in SSL_CERT_FILE ("
            + failure.getMessage()
            + ")"
        : "the connection failed (" + failure + "). Check the url";
  }

  private boolean isHandshake() {
    return message.method().equals("initialize");
  }

  private void readAnswer(HttpResponse<InputStream> response)
      throws IOException, InterruptedException {
    if (isEventStream(response)) {
      readEvents(response);
      // A server may close the stream early, and have the client come back for the rest.
      while (!answered && !events.lastId().isEmpty() && !isModern()) {
        Thread.sleep(events.retry().toMillis());
        if (!openStream()) {
          break;
        }
      }
    } else {
      try (RawMessageBuilder json = newBuilder()) {
        byte[] chunk = new byte[8 << 10];
        for (int size; !json.isTooLong() && (size = response.body().read(chunk)) >= 0; ) {
          json.append(chunk, 0, size);
        }
        deliver(json.build(), response);
      }
    }
    if (!answered) {
      fail("ended the request with no answer", "a response ended with no answer", isHandshake());
    }
  }

  private static boolean isEventStream(HttpResponse<?> response) {
    return response
        .headers()
        .firstValue("Content-Type")
        .orElse("")
        .toLowerCase(Locale.ROOT)
        .startsWith("text/event-stream");
  }

  private void readEvents(HttpResponse<InputStream> response) throws InterruptedException {
    events.continueWith(response.body());
    try {
      for (RawMessage event; !answered && (event = events.next()) != null; ) {
        deliver(event, response);
      }
    } catch (IOException broken) {
      stopIfCancelled();
    }
  }

  /** Reads a stream that the client asks for, and tells whether the server gave one. */
  private boolean openStream() throws IOException, InterruptedException {
    HttpRequest.Builder request = session.headers().request().GET();
    if (!events.lastId().isEmpty()) {
      request.header("Last-Event-ID", events.lastId());
    }
    HttpResponse<InputStream> response = send(request);
    boolean isOpen = response.statusCode() == 200 && isEventStream(response);
    if (isOpen) {
      readEvents(response);
    }
    return isOpen;
  }

  /**
   * Reads the messages that belong to no request, for as long as the server offers them. If that
   * stream is lost, a change to the tools could go unnoticed, so the session ends.
   */
  void listen() throws InterruptedException {
    boolean wasOpen = false;
    try {
      while (openStream()) {
        wasOpen = true;
        Thread.sleep(events.retry().toMillis());
      }
    } catch (IOException e) {
      stopIfCancelled();
    } catch (RpcException malformed) {
      wasOpen = true;
    }
    if (wasOpen) {
      fail("is gone", "its stream of notifications was lost", true);
    }
  }

  private void deliver(RawMessage raw, HttpResponse<?> response) throws InterruptedException {
    try (raw) {
      JsonNode value = raw.parse(Long.MAX_VALUE);
      for (JsonNode each : value.isArray() ? value : List.of(value)) {
        RpcMessage received = RpcMessage.of(each);
        if (received.isResponse() && awaits(received.id())) {
          answered = true;
          session.headers().observe(message, response.headers(), received);
        }
        session.deliver(session.endpoint().mask().json(each));
      }
    }
  }

  private void rejected(HttpResponse<InputStream> response)
      throws IOException, InterruptedException {
    int status = response.statusCode();
    Optional<RpcMessage> error = errorIn(response.body().readNBytes(MAX_ERROR_BYTES));
    if (status == 401 || (status == 403 && isHandshake())) {
      fail(
          "refused the gateway's credentials",
          "it answered " + status + ". Check the tool's headers; the gateway does no OAuth",
          true);
    } else if (status == 404 && session.headers().hasSession()) {
      fail(
          "has ended the session, and did not run this request. Try again",
          "it has ended the session",
          true);
    } else if (error.isPresent() && message.isRequest()) {
      session.deliver(session.endpoint().mask().json(error.get().withId(message.id()).tree()));
    } else {
      fail(
          "answered with the HTTP status " + status,
          "it answered "
              + status
              + (isHandshake() ? ". Check that the url is its Streamable HTTP address" : ""),
          isHandshake());
    }
  }

  private static Optional<RpcMessage> errorIn(byte[] body) {
    try {
      return Optional.of(RpcMessage.of(Json.parse(body))).filter(RpcMessage::isError);
    } catch (IOException | RpcException other) {
      return Optional.empty();
    }
  }

  /** A handshake gets no error, so that the operator is shown the log, which has the cause. */
  private void fail(String forAgent, String forOperator, boolean endsSession)
      throws InterruptedException {
    session.log(forOperator);
    if (message.isRequest() && !isHandshake()) {
      session.deliver(
          RpcException.failed("The remote server " + forAgent).toResponse(message.id()).tree());
    }
    if (endsSession) {
      session.end(Exit.withCode(1));
    }
  }
}
