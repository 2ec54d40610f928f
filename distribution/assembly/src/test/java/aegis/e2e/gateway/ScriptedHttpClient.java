package aegis.e2e.gateway;

import aegis.e2e.gateway.ScriptedClient.Era;
import com.fasterxml.jackson.databind.JsonNode;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

/** A scripted client that uses Streamable HTTP. */
final class ScriptedHttpClient extends ScriptedClient {
  static final HttpClient HTTP =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  static final String SESSION = "Mcp-Session-Id";
  private static final int NOTIFICATION_STREAM = -1;

  private final URI url;
  private final String token;
  private final Map<Integer, CompletableFuture<HttpResponse<InputStream>>> streams =
      new ConcurrentHashMap<>();
  private volatile String session = "";

  ScriptedHttpClient(URI url, String token, Era era) {
    super(era);
    this.url = url;
    this.token = token;
    handshake();
    if (era == Era.LEGACY) {
      open(NOTIFICATION_STREAM, request().GET()).join();
    }
  }

  String session() {
    return session;
  }

  /** Returns a request with the headers that this client always sends. */
  HttpRequest.Builder request() {
    HttpRequest.Builder request =
        HttpRequest.newBuilder(url)
            .header("Accept", "application/json, text/event-stream")
            .header("Content-Type", "application/json")
            .header("MCP-Protocol-Version", era.version)
            .header("Authorization", "Bearer " + token);
    return session.isEmpty() ? request : request.header(SESSION, session);
  }

  @Override
  void send(JsonNode message) {
    HttpRequest.Builder request = request().POST(BodyPublishers.ofString(message.toString()));
    if (era == Era.MODERN) {
      request.header("Mcp-Method", message.path("method").asText());
      JsonNode name =
          message.at(message.path("params").has("uri") ? "/params/uri" : "/params/name");
      if (name.isTextual()) {
        request.header("Mcp-Name", name.asText());
      }
    }
    CompletableFuture<?> sent = open(message.path("id").asInt(), request);
    if (!message.has("id") || !message.has("method")) {
      sent.join();
    }
  }

  private CompletableFuture<?> open(int id, HttpRequest.Builder request) {
    CompletableFuture<HttpResponse<InputStream>> response =
        HTTP.sendAsync(request.build(), BodyHandlers.ofInputStream());
    streams.put(id, response);
    return response.thenAccept(
        begun -> {
          begun.headers().firstValue(SESSION).ifPresent(given -> session = given);
          Thread reader = new Thread(() -> read(begun.body()));
          reader.setDaemon(true);
          reader.start();
        });
  }

  private void read(InputStream body) {
    try (BufferedReader lines =
        new BufferedReader(new InputStreamReader(body, StandardCharsets.UTF_8))) {
      lines
          .lines()
          .map(line -> line.replaceFirst("^data: ", ""))
          .filter(line -> line.startsWith("{"))
          .forEach(this::received);
    } catch (IOException | UncheckedIOException closed) {
      // A test that waits for more messages will fail and print those that it received.
    }
  }

  @Override
  void cancel(int id) {
    if (era == Era.LEGACY) {
      super.cancel(id);
    } else {
      closeStream(streams.get(id));
    }
  }

  private static void closeStream(CompletableFuture<HttpResponse<InputStream>> stream) {
    try {
      stream.join().body().close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void close() {
    if (era == Era.LEGACY) {
      HTTP.sendAsync(request().DELETE().build(), BodyHandlers.discarding()).join();
    }
    streams.values().forEach(ScriptedHttpClient::closeStream);
  }
}
