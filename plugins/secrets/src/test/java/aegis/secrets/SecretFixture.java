package aegis.secrets;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import aegis.host.audit.AuditEntry;
import aegis.host.audit.AuditWriter;
import aegis.host.audit.ChainReader;
import aegis.host.config.Secret;
import aegis.host.environment.SystemAccess;
import aegis.host.network.Credential;
import aegis.host.network.NetworkAudit;
import aegis.host.network.NetworkPolicy;
import aegis.host.network.SandboxNetwork;
import aegis.host.network.SecretInjector;
import aegis.host.notice.AgentNotes;
import aegis.host.notice.Notices;
import aegis.host.thread.Timeouts;
import aegis.host.thread.Workers;
import aegis.spi.Connection;
import aegis.spi.Endpoint;
import aegis.spi.Launch;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.UnknownHostException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.TrustManagerFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/**
 * The host's real gate, with the test in the tool's place. Every name leads to one local server.
 */
abstract class SecretFixture {
  static final String VALUE = "sk-live/4f9a+1c77e2";
  static final String STARS = "*".repeat(VALUE.length());
  static final String API = "api.example.com";
  static final String OTHER = "other.example.com";
  static final String OK = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok";

  /** The authority of the real servers. */
  static final CertificateAuthority REAL = new CertificateAuthority(Optional.empty());

  private static final HttpInterceptor MACHINE = new HttpInterceptor();

  @TempDir Path folder;
  NetworkAudit networkAudit;
  Launch launch;
  String placeholder;
  String value = VALUE;
  Secret secret = Secret.fromEnv("TOKEN", "UNUSED").withHost(API).withHost("localhost");
  private final Deque<AutoCloseable> undo = new ArrayDeque<>();
  private ServerSocket listener;
  private AuditWriter audit;
  SandboxNetwork sandboxNetwork;

  @BeforeEach
  void listen() throws IOException {
    listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
    Workers workers = new Workers(Timeouts.DEFAULT);
    Notices unheard = new Notices(workers, (tool, text) -> {});
    audit =
        new AuditWriter(
            folder.resolve("audit"),
            AuditWriter.Rotation.DEFAULT,
            Duration.ofMinutes(1),
            workers,
            unheard);
    networkAudit = new NetworkAudit(audit, AuditEntry::new, text -> {}, new AgentNotes());
    undo.push(workers::retire);
    undo.push(listener);
    undo.push(audit);
    openNetwork();
  }

  @AfterEach
  void closeAll() throws Exception {
    for (AutoCloseable each : undo) {
      each.close();
    }
  }

  void openNetwork() throws IOException {
    Path roots =
        Files.writeString(
            folder.resolve("roots.pem"), CertificateFormats.pem(List.of(REAL.certificate())));
    SecretInjector injector =
        new SecretInjector(
            List.of(new Credential(secret, value)),
            MACHINE.trusting(roots),
            Optional.of(Duration.ofMinutes(1)));
    launch =
        injector.equip(
            Launch.of(List.of("tool"), Map.of("JAVA_TOOL_OPTIONS", "-Xmx1g")),
            Set.of("TOKEN"),
            "/home/tool");
    placeholder = launch.environment().get("TOKEN");
    SystemAccess outside =
        new SystemAccess() {
          @Override
          public List<InetAddress> resolve(String name) throws UnknownHostException {
            return List.of(InetAddress.getAllByName("203.0.113.7"));
          }

          @Override
          public void dial(Socket socket, InetSocketAddress address, int millis)
              throws IOException {
            socket.connect(listener.getLocalSocketAddress());
          }

          @Override
          public Optional<String> variable(String name) {
            return Optional.empty();
          }
        };
    List<Endpoint> granted =
        Stream.of(API, OTHER, "localhost").map(host -> Endpoint.of(host, 443)).toList();
    sandboxNetwork = new SandboxNetwork(new NetworkPolicy(granted, true), outside, networkAudit);
    sandboxNetwork.useSecrets(injector);
    undo.push(sandboxNetwork::close);
  }

  /** The two ends of one connection. The server's is set up when it is first used. */
  record Line(End tool, Future<End> accepted) {
    End server() throws Exception {
      return accepted.get();
    }
  }

  /** Connects without TLS. */
  Line plain(String host) throws IOException {
    Connection connection = sandboxNetwork.connect(host, 443);
    return new Line(
        new End(new StreamSocket(connection.input(), connection.output())),
        CompletableFuture.completedFuture(new End(accept())));
  }

  Line secure(String host) throws Exception {
    return secure(host, REAL, host);
  }

  /** Connects as a client that trusts the sandbox's bundle, to a server with this certificate. */
  Line secure(String host, CertificateAuthority signer, String certified) throws Exception {
    Connection connection = sandboxNetwork.connect(host, 443);
    Socket accepted = accept();
    FutureTask<End> server =
        new FutureTask<>(() -> new End(signer.secure(accepted, List.of(certified))));
    new Thread(server).start();
    return new Line(new End(handshake(connection, host, launch)), server);
  }

  private Socket accept() throws IOException {
    Socket accepted = listener.accept();
    undo.push(accepted);
    return accepted;
  }

  static SSLSocket handshake(Connection connection, String host, Launch trusting) throws Exception {
    TrustManagerFactory managers = TrustManagerFactory.getInstance("PKIX");
    managers.init(CertificateFormats.store(trustedBy(trusting, "SSL_CERT_FILE")));
    SSLContext context = SSLContext.getInstance("TLS");
    context.init(null, managers.getTrustManagers(), null);
    SSLSocket tls =
        (SSLSocket)
            context
                .getSocketFactory()
                .createSocket(
                    new StreamSocket(connection.input(), connection.output()), host, 443, true);
    var parameters = tls.getSSLParameters();
    parameters.setEndpointIdentificationAlgorithm("HTTPS");
    tls.setSSLParameters(parameters);
    tls.startHandshake();
    return tls;
  }

  static List<Certificate> trustedBy(Launch launch, String variable) throws Exception {
    byte[] pem =
        launch.homeFiles().get(launch.environment().get(variable).replace("/home/tool/", ""));
    return List.copyOf(
        CertificateFactory.getInstance("X.509")
            .generateCertificates(new ByteArrayInputStream(pem)));
  }

  String get(String host, String... headers) {
    return Stream.concat(Stream.of("GET /v1 HTTP/1.1", "Host: " + host), Stream.of(headers))
        .collect(Collectors.joining("\r\n", "", "\r\n\r\n"));
  }

  String bearer() {
    return "Authorization: Bearer " + placeholder;
  }

  String log() throws IOException {
    audit.catchUp();
    StringBuilder all = new StringBuilder();
    ChainReader.lines(
        audit.folder(), (file, number, line) -> all.append(new String(line, UTF_8)).append('\n'));
    return all.toString();
  }

  /** One end of a connection, in Latin-1. */
  record End(Socket socket) {
    End send(String text) throws IOException {
      socket.getOutputStream().write(text.getBytes(ISO_8859_1));
      return this;
    }

    String until(String end) throws IOException {
      StringBuilder text = new StringBuilder();
      while (text.indexOf(end, Math.max(0, text.length() - end.length())) < 0) {
        int next = socket.getInputStream().read();
        assertThat(next).as("what follows %s", text).isNotNegative();
        text.append((char) next);
      }
      return text.toString();
    }

    String head() throws IOException {
      return until("\r\n\r\n");
    }

    String rest() throws IOException {
      return new String(socket.getInputStream().readAllBytes(), ISO_8859_1);
    }

    /** Reads a chunked body up to its trailers. */
    String chunks() throws IOException {
      StringBuilder body = new StringBuilder();
      for (int size; (size = Integer.parseInt(until("\r\n").strip(), 16)) > 0; until("\r\n")) {
        body.append(new String(socket.getInputStream().readNBytes(size), ISO_8859_1));
      }
      return body.toString();
    }
  }
}
