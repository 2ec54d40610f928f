package aegis.e2e.gateway;

import static aegis.e2e.fixture.RunningCommand.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.Live;
import aegis.e2e.fixture.RunningCommand;
import aegis.e2e.fixture.SelfSigned;
import aegis.e2e.fixture.TestCommand;
import aegis.e2e.fixture.User;
import aegis.e2e.fixture.UserWorkspace;
import aegis.e2e.gateway.ScriptedClient.Era;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The gateway as a service: health, metrics, its log, TLS and its stop. */
class ServiceIT {
  private UserWorkspace here;

  @BeforeEach
  void configure() throws IOException {
    here = GatewayFixtures.workspace();
    here.write("ann", "ann-token");
    here.write("bob", "bob-token");
    here.write(
        "aegis.yaml",
        """
        users: {ann: {token-file: ann, tools: [sh]}, bob: {token-file: bob, tools: []}}
        tools: {sh: {command: [sh], read: [signals]}}
        """);
    here.mkdir("signals");
  }

  private static HttpResponse<String> get(HttpMcpServer gateway, String path, String token) {
    HttpRequest request =
        HttpRequest.newBuilder(gateway.url.resolve(path))
            .header("Authorization", "Bearer " + token)
            .build();
    return ScriptedHttpClient.HTTP.sendAsync(request, HttpResponse.BodyHandlers.ofString()).join();
  }

  @Test
  void metricsCountAUsersOwnCallsAndPassPromtool() throws IOException {
    try (HttpMcpServer gateway =
            new HttpMcpServer(GatewayFixtures.serve(here).with("--http", "0"));
        ScriptedHttpClient ann = new ScriptedHttpClient(gateway.url, "ann-token", Era.MODERN)) {
      ann.call("sh", "{input:'true'}");
      ann.call("sh", "{input:'false'}");

      assertThat(get(gateway, "/health", "").statusCode()).isEqualTo(200);
      assertThat(get(gateway, "/metrics", "").statusCode()).isEqualTo(401);
      assertThat(get(gateway, "/metrics", "bob-token").body())
          .contains("aegis_sessions")
          .doesNotContain("\"sh\"");
      eventually(
          "both are counted",
          () -> get(gateway, "/metrics", "ann-token").body().contains("_count{tool=\"sh\"} 2"));
      String metrics = get(gateway, "/metrics", "ann-token").body();
      assertThat(metrics)
          .contains(
              "aegis_calls_total{outcome=\"ok\",tool=\"sh\"} 1.0",
              "aegis_calls_total{outcome=\"error\",tool=\"sh\"} 1.0",
              "aegis_http_rejections_total{status=\"401\"} 1.0");
      new TestCommand(
              User.BUILDER, here.folder(), Live.program("promtool").toString(), "check", "metrics")
          .input(metrics)
          .run()
          .assertPrinted("");
    }
  }

  @Test
  void aStopLetsACallFinishAndTheLogIsJson() throws IOException {
    try (RunningCommand gateway =
        GatewayFixtures.serve(here)
            .with("--http", "0", "--log-format", "json", "--stop-timeout", "60")
            .start()) {
      eventually("it listens", () -> gateway.stderr().contains("/mcp\"}\n"));
      URI url = URI.create(gateway.stderr().replaceFirst("(?s).*serving ([^\"]*).*", "$1"));
      ScriptedHttpClient ann = new ScriptedHttpClient(url, "ann-token", Era.MODERN);
      int call =
          ann.beginCall(
              "sh", "{input:'until [ -e signals/go ]; do sleep 0.1; done; echo finished'}");
      eventually("the call runs", () -> !new Operator(here).ps().path("calls").isEmpty());

      gateway.signal("TERM");
      HttpRequest health = HttpRequest.newBuilder(url.resolve("/health")).build();
      eventually(
          "it is stopping",
          () ->
              ScriptedHttpClient.HTTP
                      .sendAsync(health, HttpResponse.BodyHandlers.discarding())
                      .join()
                      .statusCode()
                  == 503);
      assertThat(ann.call("sh", "{}")).contains("stopping");
      here.write("signals/go", "");

      assertThat(ann.resultText(call)).isEqualTo("finished\n");
      assertThat(gateway.await().assertStatus(143).stderr().lines())
          .map(ScriptedClient::json)
          .allMatch(line -> line.has("time") && line.has("message"));
    }
  }

  private int curlHealth(HttpMcpServer gateway) {
    try {
      return here.command(
              "curl", "-fsS", "--cacert", "cert.pem", gateway.url.resolve("/health").toString())
          .run()
          .status();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Test
  void tlsTakesKeysInTheUsualFormsAndARenewedCertificate() throws IOException {
    Live.program("curl");
    SelfSigned.write(here, "rsa:2048");
    here.shell("cp key.pem old.pem").succeed();
    try (HttpMcpServer gateway =
        new HttpMcpServer(
            GatewayFixtures.serve(here)
                .with("--http", "0", "--tls-cert", "cert.pem", "--tls-key", "key.pem"))) {
      assertThat(gateway.url).hasScheme("https");
      assertThat(curlHealth(gateway)).isZero();

      for (String algorithm : List.of("rsa:2048", "ec -pkeyopt ec_paramgen_curve:P-256")) {
        UserWorkspace next = UserWorkspace.of(here.user());
        SelfSigned.write(next, algorithm);
        next.shell(
                "openssl pkey -traditional -in key.pem -out "
                    + here.path("key.pem")
                    + " && cp cert.pem "
                    + here.folder())
            .succeed();
        eventually("the new certificate is served", () -> curlHealth(gateway) == 0);
      }
    }
    here.aegis("serve", "--http", "0", "--tls-cert", "cert.pem", "--tls-key", "old.pem")
        .run()
        .assertComplained(1, "does not hold the key");
  }

  @Test
  void systemdAcceptsTheUnit() throws IOException {
    Path home = here.distribution().home();
    here.write(
        "aegis.service",
        Files.readString(home.resolve("share/systemd/aegis.service"))
            .replace("/opt/aegis", home.toString()));

    assertThat(
            here.command(Live.program("systemd-analyze").toString(), "verify", "./aegis.service")
                .succeed()
                .stderr())
        .doesNotContain("aegis.service");
  }
}
