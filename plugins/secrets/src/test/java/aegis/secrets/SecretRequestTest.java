package aegis.secrets;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import aegis.spi.Launch;
import java.io.IOException;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.FutureTask;
import javax.net.ssl.SSLException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SecretRequestTest extends SecretFixture {
  private static String base64(String text) {
    return Base64.getEncoder().encodeToString(text.getBytes(UTF_8));
  }

  @Test
  void thePlaceholderIsSwappedInHeadersAndNowhereElse() throws Exception {
    Line line = secure(API);
    line.tool()
        .send(
            "POST /?key=%1$s HTTP/1.1\r\nHost: %2$s\r\nAuthorization: Bearer %1$s\r\nX-Api-Key: %1$s\r\nContent-Length: %3$d\r\n\r\n%1$s."
                .formatted(placeholder, API, placeholder.length() + 1));

    assertThat(line.server().head())
        .startsWith("POST /?key=" + placeholder)
        .contains("Authorization: Bearer " + VALUE + "\r\n", "X-Api-Key: " + VALUE + "\r\n");
    assertThat(line.server().until(".")).isEqualTo(placeholder + ".");
    line.server().send(OK);
    assertThat(line.tool().until("ok")).isEqualTo(OK);
    assertThat(log())
        .contains("\"event\":\"request\"", "\"secrets\":[\"TOKEN\"]")
        .doesNotContain(VALUE, placeholder, "key=");
  }

  @Test
  void aPasswordIsSwappedInsideABasicLoginAndItsEchoIsMasked() throws Exception {
    Line line = secure(API);
    String real = base64("git:" + VALUE);
    line.tool().send(get(API, "Authorization: Basic " + base64("git:" + placeholder)));

    assertThat(line.server().head()).contains("Basic " + real + "\r\n");
    line.server().send("HTTP/1.1 204 No Content\r\nX-Seen: " + real + "\r\n\r\n");
    assertThat(line.tool().head()).containsPattern("X-Seen: Z2l0O.\\*{24,}.?=*\r\n");
  }

  @Test
  void anotherGrantedHostGetsThePlaceholderOverTheToolsOwnTls() throws Exception {
    Line line = secure(OTHER);
    line.tool().send(get(OTHER, bearer()));

    assertThat(line.server().head()).isEqualTo(get(OTHER, bearer()));
  }

  @Test
  void plainHttpCarriesASecretOnlyToLoopback() throws Exception {
    Line remote = plain(API);
    assertThat(remote.tool().send(get(API, bearer())).rest())
        .startsWith("HTTP/1.1 403")
        .contains("only over HTTPS");

    Line without = plain(API);
    without.tool().send(get(API));
    assertThat(without.server().head()).startsWith("GET /v1");

    Line local = plain("localhost");
    local.tool().send(get("127.0.0.1:443", bearer()));
    assertThat(local.server().head()).contains(VALUE);
    sandboxNetwork.close();
    assertThat(remote.server().rest()).isEmpty();
  }

  @Test
  void aServerThatCannotProveItsNameGetsNothing() throws Exception {
    for (Line line :
        List.of(
            secure(API, new CertificateAuthority(Optional.empty()), API),
            secure(API, REAL, OTHER))) {
      assertThat(line.tool().send(get(API, bearer())).rest()).startsWith("HTTP/1.1 502");
      assertThatThrownBy(line::server).hasCauseInstanceOf(IOException.class);
    }
    assertThat(networkAudit.notes()).isNotEmpty().allMatch(note -> note.contains("SSL_CERT_FILE"));
    assertThat(log()).doesNotContain("\"event\":\"request\"");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          421 | GET / HTTP/1.1~Host: evil.example.com
          421 | GET / HTTP/1.1~Host: localhost~Host: evil.example.com
          421 | GET / HTTP/1.1~Host: localhost:1@evil.example.com
          421 | GET / HTTP/1.0
          421 | GET http://evil.example.com/ HTTP/1.1~Host: localhost
          421 | CONNECT evil.example.com:443 HTTP/1.1~Host: localhost
          501 | TRACE / HTTP/1.1~Host: localhost
          400 | POST / HTTP/1.1~Host: localhost~Transfer-Encoding: gzip, chunked
          400 | POST / HTTP/1.0~Host: localhost~Transfer-Encoding: chunked
          400 | POST / HTTP/1.1~Host: localhost~Content-Length: 1~Content-Length: 2
          400 | GET / HTTP/1.1~Host : localhost
          400 | PRI * HTTP/2.0
          400 | SSH-2.0-OpenSSH_9.2
          """)
  void aRequestThatCouldTakeTheSecretElsewhereIsAnsweredByTheHost(int status, String head)
      throws Exception {
    Line line = plain("localhost");
    line.tool().send(head.replace("~", "\r\n") + "\r\n" + bearer() + "\r\n\r\n");

    assertThat(line.tool().rest())
        .startsWith("HTTP/1.1 " + status)
        .contains("aegis: ")
        .doesNotContain(VALUE);
    sandboxNetwork.close();
    assertThat(line.server().rest()).isEmpty();
    assertThat(log()).contains("network-refusal").doesNotContain("evil");
  }

  @Test
  void aClientOfPostgresIsCutOffWithANoteThatSecretsAreForHttp() throws Exception {
    Line line = plain("localhost");

    // PostgreSQL's request for TLS, after which its client waits for one byte.
    line.tool().send("\0\0\0\b\u0004\u00d2\u0016/");

    assertThat(line.server().rest()).isEmpty();
    assertThat(log()).contains("network-refusal", "secrets work for HTTP only");
  }

  @Test
  void anOfferOfHttp2OrOfCompressionIsTakenOut() throws Exception {
    Line line = plain("localhost");
    line.tool()
        .send(
            get(
                "localhost",
                "Connection: Upgrade, HTTP2-Settings",
                "Upgrade: h2c",
                "HTTP2-Settings: AA",
                "Accept-Encoding: br"));

    assertThat(line.server().head()).isEqualTo(get("localhost", "Accept-Encoding: identity"));
  }

  @Test
  void aBudgetCountsRequestsAcrossConnectionsAndItsDenialComesInTurn() throws Exception {
    secret = secret.withRequests(2);
    openNetwork();
    Line first = secure(API);
    first.tool().send(get(API, bearer()));
    first.server().head();
    Line second = secure(API);
    second.tool().send(get(API, bearer()) + get(API, bearer()));
    second.server().head();
    second.server().send(OK);

    assertThat(second.tool().rest())
        .startsWith(OK + "HTTP/1.1 429")
        .contains("budget of the secret TOKEN is spent");
  }

  @Test
  void aLargeBodyFollowsAnInterimReplyUnchanged() throws Exception {
    byte[] body = new byte[3 << 20];
    new Random(1).nextBytes(body);
    Line line = secure(API);
    line.tool()
        .send(
            get(API, "Expect: 100-continue", "Content-Length: " + body.length)
                .replace("GET", "PUT"));
    line.server().head();
    line.server().send("HTTP/1.1 100 Continue\r\n\r\n");
    assertThat(line.tool().head()).startsWith("HTTP/1.1 100");

    FutureTask<End> sending =
        new FutureTask<>(() -> line.tool().send(new String(body, ISO_8859_1)));
    new Thread(sending).start();
    assertThat(line.server().socket().getInputStream().readNBytes(body.length)).isEqualTo(body);
    line.server().send(OK);
    assertThat(sending.get().until("ok")).isEqualTo(OK);
  }

  @Test
  void aProtocolWhoseServerSpeaksFirstIsBrokenOffWithAdvice() throws Exception {
    Line line = plain(API);
    line.server().send("220 ready\r\n");

    assertThatThrownBy(line.tool()::rest).isInstanceOf(IOException.class);
    assertThat(networkAudit.notes())
        .singleElement()
        .asString()
        .contains("give the secret's hosts their ports");
  }

  @Test
  void eachSandboxHasItsOwnShortLivedAuthorityAndPlaceholder() throws Exception {
    Launch earlier = launch;
    openNetwork();

    assertThat(placeholder).isNotEqualTo(earlier.environment().get("TOKEN"));
    assertThatThrownBy(() -> handshake(sandboxNetwork.connect(API, 443), API, earlier))
        .isInstanceOf(SSLException.class);
    assertThat(handshake(sandboxNetwork.connect(API, 443), API, launch).getSession().isValid())
        .isTrue();
    X509Certificate own = (X509Certificate) trustedBy(launch, "NODE_EXTRA_CA_CERTS").get(0);
    assertThat(own.getNotAfter()).isBefore(Instant.now().plus(Duration.ofHours(2)));
  }

  @Test
  void theSandboxGetsNoValueAndNoKey() {
    assertThat(launch.environment().toString()).doesNotContain(VALUE);
    assertThat(launch.environment().get("JAVA_TOOL_OPTIONS"))
        .startsWith("-Xmx1g -Djavax.net.ssl.trustStore=/home/tool/");
    assertThat(launch.homeFiles().values())
        .hasSize(3)
        .allSatisfy(
            file -> assertThat(new String(file, ISO_8859_1)).doesNotContain(VALUE, "PRIVATE"));
  }

  @Test
  void closingTheGateEndsBothSidesAndTheThreads() throws Exception {
    Line line = secure(API);
    line.tool().send(get(API, bearer()));
    line.server().head();

    sandboxNetwork.close();

    assertThatThrownBy(line.tool()::rest).isInstanceOf(IOException.class);
    assertThat(line.server().rest()).isEmpty();
    for (Thread thread : Thread.getAllStackTraces().keySet()) {
      if (thread.getName().equals("aegis-secrets")) {
        thread.join();
      }
    }
  }
}
