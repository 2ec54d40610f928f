package aegis.e2e.network;

import static java.nio.charset.StandardCharsets.UTF_8;

import aegis.e2e.fixture.Live;
import aegis.e2e.fixture.TempFolders;
import aegis.e2e.fixture.TestCommand;
import aegis.e2e.fixture.User;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.util.Base64;
import java.util.concurrent.atomic.AtomicInteger;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;

/** An HTTPS server on loopback that requires a token, and echoes it in its replies. */
final class TokenHttpsServer implements AutoCloseable {
  static final String HOST = "api.example.test";
  static final String TOKEN = "tok-7c1e5b0d93aa48f2";
  static final String ECHO = "Bearer " + "*".repeat(TOKEN.length());
  private static final String LOGIN =
      "Basic " + Base64.getEncoder().encodeToString(("git:" + TOKEN).getBytes(UTF_8));
  private static Path keys;

  final AtomicInteger accepted = new AtomicInteger();
  private final HttpsServer server;
  private final Path files;

  /** Takes the folder that it serves below {@code /files}. */
  TokenHttpsServer(Path files) throws IOException, GeneralSecurityException {
    this.files = files;
    char[] password = "changeit".toCharArray();
    KeyManagerFactory managers = KeyManagerFactory.getInstance("SunX509");
    managers.init(KeyStore.getInstance(keys().resolve("server.p12").toFile(), password), password);
    SSLContext context = SSLContext.getInstance("TLS");
    context.init(managers.getKeyManagers(), null, null);
    server = HttpsServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.setHttpsConfigurator(new HttpsConfigurator(context));
    server.createContext("/", this::answer);
    server.start();
  }

  static synchronized Path keys() throws IOException {
    if (keys == null) {
      Live.program("openssl");
      Path folder = TempFolders.folder("keys", User.BUILDER);
      String script =
          """
          openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj "/CN=$0" \\
            -addext "subjectAltName=DNS:$0" -keyout key.pem -out server.pem
          openssl pkcs12 -export -inkey key.pem -in server.pem -out server.p12 -passout pass:changeit
          echo "127.0.0.1 $0" >hosts
          chmod a+r server.pem hosts
          """;
      new TestCommand(User.BUILDER, folder, "sh", "-ec", script, HOST).succeed();
      keys = folder;
    }
    return keys;
  }

  /** Makes Aegis resolve only this server's name, and gives it the token. */
  static TestCommand resolving(TestCommand aegis) throws IOException {
    return aegis
        .env("AEGIS_JAVA_OPTS", "-Djdk.net.hosts.file=" + keys().resolve("hosts"))
        .env("no_proxy", "*")
        .env("REAL_TOKEN", TOKEN);
  }

  static TestCommand trusting(TestCommand aegis) throws IOException {
    return resolving(aegis).env("SSL_CERT_FILE", keys().resolve("server.pem"));
  }

  int port() {
    return server.getAddress().getPort();
  }

  String url() {
    return "https://" + HOST + ":" + port();
  }

  /** Returns the settings of a tool that may use the token here, for a flow mapping. */
  String grants() {
    return "network: ['%s:%d', '127.0.0.1:%2$d'], env: {API: '%s'}, secrets: {TOKEN: {from-env: REAL_TOKEN, hosts: [%1$s]}}"
        .formatted(HOST, port(), url());
  }

  private void answer(HttpExchange exchange) throws IOException {
    try (exchange) {
      exchange.getRequestBody().readAllBytes();
      String given = String.valueOf(exchange.getRequestHeaders().getFirst("Authorization"));
      String path = exchange.getRequestURI().getPath();
      if (path.equals("/open")) {
        send(exchange, 200, "open".getBytes(UTF_8));
      } else if (!given.equals("Bearer " + TOKEN) && !given.equals(LOGIN)) {
        exchange.getResponseHeaders().set("WWW-Authenticate", "Basic realm=\"api\"");
        send(exchange, 401, new byte[0]);
      } else if (path.startsWith("/files/")) {
        Path file = files.resolve(path.substring("/files/".length()));
        boolean found = Files.isRegularFile(file);
        send(exchange, found ? 200 : 404, found ? Files.readAllBytes(file) : new byte[0]);
      } else {
        accepted.incrementAndGet();
        String chat =
            "{\"choices\": [{\"message\": {\"role\": \"assistant\", \"content\": \"%s\"}}]}";
        send(
            exchange,
            200,
            (path.equals("/v1/chat/completions") ? chat.formatted(given) : given).getBytes(UTF_8));
      }
    }
  }

  private static void send(HttpExchange exchange, int status, byte[] body) throws IOException {
    exchange.sendResponseHeaders(status, body.length == 0 ? -1 : body.length);
    exchange.getResponseBody().write(body);
  }

  @Override
  public void close() {
    server.stop(0);
  }
}
