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

  private HttpSessionRows(URI url) {
    this.url = url;
  }

  /** The time for each session, to open them all, call a command in each, and end them. */
  static List<BenchmarkResult> measure(BenchmarkContext context, RatioTarget target)
      throws IOException, InterruptedException {
    Path config = new BenchmarkTool(context, "process", Job.TRUE, 0).write(1);
    Process gateway =
        context
            .program(
                List.of(
                    BenchmarkContext.LAUNCHER,
                    "serve",
                    "--http",
                    "0",
                    "--config",
                    config.toString()))
            .redirectErrorStream(true)
            .start();
    context.onClose(
        () -> {
          gateway.destroy();
          gateway.onExit().join();
        });
    String serving =
        gateway
            .inputReader(UTF_8)
            .lines()
            .filter(line -> line.contains("serving "))
            .findFirst()
            .orElseThrow(() -> new IOException("the gateway ended before it listened"));
    HttpSessionRows client =
        new HttpSessionRows(URI.create(serving.substring(serving.indexOf("http:"))));
    return context.compare(client.holding(100), client.holding(10), target, 100);
  }

  private Contender holding(int count) {
    return new Contender(
        count + " sessions",
        count,
        () -> {
          List<String> open = new ArrayList<>();
          while (open.size() < count) {
            open.add(post("", INITIALIZE, "serverInfo").getHeaderField(SESSION));
          }
          for (String session : open) {
            post(session, CALL, "\"isError\":false");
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
