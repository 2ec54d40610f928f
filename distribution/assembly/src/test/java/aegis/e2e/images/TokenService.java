package aegis.e2e.images;

import static java.nio.charset.StandardCharsets.UTF_8;

import aegis.e2e.fixture.ImageRegistry;
import aegis.e2e.fixture.UserWorkspace;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.Signature;
import java.security.cert.Certificate;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;

/**
 * What a large registry has beside it, over TLS: a service that gives a signed token for a login,
 * and a file server to which downloads are redirected.
 */
final class TokenService implements AutoCloseable {
  /** The {@code Authorization} of each request for a file, or an empty string. */
  final List<String> downloads = new CopyOnWriteArrayList<>();

  private final UserWorkspace files;
  private final String token;
  private final HttpsServer server;

  /** Takes a folder from {@link ImageRegistry#newFolder}. */
  TokenService(UserWorkspace files) throws IOException, GeneralSecurityException {
    this.files = files;
    files
        .shell(
            "openssl pkcs12 -export -inkey key.pem -in cert.pem -name own -out keys.p12 -passout"
                + " pass:changeit")
        .succeed();
    char[] password = "changeit".toCharArray();
    KeyStore keys = KeyStore.getInstance(files.path("keys.p12").toFile(), password);
    token = signedToken(keys.getCertificate("own"), (PrivateKey) keys.getKey("own", password));
    KeyManagerFactory managers = KeyManagerFactory.getInstance("SunX509");
    managers.init(keys, password);
    SSLContext context = SSLContext.getInstance("TLS");
    context.init(managers.getKeyManagers(), null, null);
    server = HttpsServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.setHttpsConfigurator(new HttpsConfigurator(context));
    server.createContext("/", this::answer);
    server.start();
  }

  /** Returns the lines of a registry's config that make it use this service. */
  String settings() {
    return """
    auth: {token: {realm: 'https://localhost:%d/token', service: test, issuer: test, rootcertbundle: cert.pem}}
    middleware: {storage: [{name: redirect, options: {baseurl: 'https://127.0.0.1:%1$d'}}]}
    """
        .formatted(server.getAddress().getPort());
  }

  private static String signedToken(Certificate certificate, PrivateKey key)
      throws GeneralSecurityException {
    String header =
        "{'typ':'JWT','alg':'RS256','x5c':['%s']}"
            .formatted(Base64.getEncoder().encodeToString(certificate.getEncoded()));
    String claims =
        "{'iss':'test','aud':'test','exp':%d,'access':[{'type':'repository','name':'busybox','actions':['pull','push']}]}"
            .formatted(Instant.now().plus(Duration.ofHours(1)).getEpochSecond());
    Base64.Encoder encoder = Base64.getUrlEncoder().withoutPadding();
    String signed =
        Stream.of(header, claims)
            .map(json -> encoder.encodeToString(json.replace('\'', '"').getBytes(UTF_8)))
            .collect(Collectors.joining("."));
    Signature signature = Signature.getInstance("SHA256withRSA");
    signature.initSign(key);
    signature.update(signed.getBytes(UTF_8));
    return signed + "." + encoder.encodeToString(signature.sign());
  }

  private void answer(HttpExchange exchange) throws IOException {
    try (exchange) {
      String given =
          Objects.requireNonNullElse(exchange.getRequestHeaders().getFirst("Authorization"), "");
      String path = exchange.getRequestURI().getPath();
      byte[] body = ("{\"token\": \"" + token + "\"}").getBytes(UTF_8);
      if (!path.equals("/token")) {
        downloads.add(given);
        body = Files.readAllBytes(files.path("storage" + path));
      } else if (!given.equals(
          "Basic " + Base64.getEncoder().encodeToString(ImageRegistry.LOGIN.getBytes(UTF_8)))) {
        exchange.sendResponseHeaders(401, -1);
        return;
      }
      exchange.sendResponseHeaders(200, body.length);
      exchange.getResponseBody().write(body);
    }
  }

  @Override
  public void close() {
    server.stop(0);
  }
}
