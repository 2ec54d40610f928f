package aegis.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The row that holds many sessions open at {@code aegis serve --http}. */
final class HttpSessionRows {
  private static final String SESSION = "Mcp-Session-Id";
  private static final String INITIALIZE = "'initialize','params':{'protocolVersion':'2025-06-18'}";
  private static final String CALL = "'tools/call','params':{'name':'tool'}";

  private final URI url;

  private final String token;

  HttpSessionRows(URI url, String token) {
    this.token = token;
    this.url = url;
  }

  /** The time for each session, to open them all, call a command in each, and end them. */
  static List<BenchmarkResult> measure(BenchmarkContext context, RatioTarget target)
      throws IOException, InterruptedException {
    Path config = new BenchmarkTool(context, "process", Job.TRUE, 0).write(1);
    HttpSessionRows client = new HttpSessionRows(urlOf(serve(context, config, "")), "");
    return context.compare(client.holding(100), client.holding(10), target, 100);
  }

  /** Starts a gateway that ends with the row. */
  static Process serve(BenchmarkContext context, Path config, String javaOptions)
      throws IOException {
    ProcessBuilder builder =
        context.program(
            List.of(
                BenchmarkContext.LAUNCHER, "serve", "--http", "0", "--config", config.toString()));
    builder.environment().merge("AEGIS_JAVA_OPTS", javaOptions, (given, own) -> own + " " + given);
    Process gateway = builder.redirectErrorStream(true).start();
    context.onClose(
        () -> {
          gateway.destroy();
          gateway.onExit().join();
        });
    return gateway;
  }

  static URI urlOf(Process gateway) throws IOException {
    String serving =
        gateway
            .inputReader(UTF_8)
            .lines()
            .filter(line -> line.contains("serving "))
            .findFirst()
            .orElseThrow(() -> new IOException("the gateway ended before it listened"));
    return URI.create(serving.substring(serving.indexOf("http:")));
  }

  String begin() throws IOException {
    return post("", INITIALIZE, "serverInfo").getHeaderField(SESSION);
  }

  void call(String session) throws IOException {
    post(session, CALL, "\"isError\":false");
  }

  /** Opens a session's stream of notifications, as a client does. */
  HttpURLConnection listen(String session) throws IOException {
    HttpURLConnection stream = request("GET", session);
    if (stream.getResponseCode() != HttpURLConnection.HTTP_OK) {
      throw new IOException("the gateway gave no stream");
    }
    return stream;
  }

  private Contender holding(int count) {
    return new Contender(
        count + " sessions",
        count,
        () -> {
          List<String> open = new ArrayList<>();
          while (open.size() < count) {
            open.add(begin());
          }
          for (String session : open) {
            call(session);
          }
          for (String session : open) {
            request("DELETE", session).getInputStream().close();
          }
        });
  }

  private HttpURLConnection request(String method, String session) throws IOException {
    HttpURLConnection request = (HttpURLConnection) url.toURL().openConnection();
    request.setRequestMethod(method);
    request.setRequestProperty("Content-Type", "application/json");
    if (!token.isEmpty()) {
      request.setRequestProperty("Authorization", "Bearer " + token);
    }
    if (!session.isEmpty()) {
      request.setRequestProperty(SESSION, session);
    }
    return request;
  }

  private HttpURLConnection post(String session, String call, String expected) throws IOException {
    HttpURLConnection request = request("POST", session);
    request.setDoOutput(true);
    String body = "{'jsonrpc':'2.0','id':1,'method':" + call + "}";
    request.getOutputStream().write(body.replace('\'', '"').getBytes(UTF_8));
    try (InputStream in = request.getInputStream()) {
      String answer = new String(in.readAllBytes(), UTF_8);
      if (!answer.contains(expected)) {
        throw new IOException("the gateway answered " + answer);
      }
    }
    return request;
  }
}
