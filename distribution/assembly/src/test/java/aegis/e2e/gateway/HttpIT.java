package aegis.e2e.gateway;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.RunningCommand;
import aegis.e2e.fixture.UserWorkspace;
import aegis.e2e.gateway.ScriptedClient.Era;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.Socket;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Who gets in over HTTP, and who shares a conversation. */
class HttpIT {
  private static final String PING = "{\"jsonrpc\":\"2.0\",\"id\":9,\"method\":\"ping\"}";

  private static UserWorkspace here;
  @AutoClose private static HttpMcpServer gateway;

  @BeforeAll
  static void start() throws IOException {
    here = GatewayFixtures.workspace();
    GatewayFixtures.configure(
        here, "tools: {p: {mcp: [$puppet], read: [$NPM]}, shell: {command: [sh], write: [.]}}");
    gateway = HttpMcpServer.withTokens(here, "--allow-origin", "https://app.example.com");
  }

  private static HttpResponse<String> post(HttpRequest.Builder request, String body) {
    return ScriptedHttpClient.HTTP
        .sendAsync(request.POST(BodyPublishers.ofString(body)).build(), BodyHandlers.ofString())
        .join();
  }

  private static int status(HttpRequest.Builder request) {
    return post(request, PING).statusCode();
  }

  @Test
  void aRequestNeedsItsTokenItsSessionAndAKnownOrigin() {
    try (ScriptedHttpClient agent = gateway.agent(Era.LEGACY)) {
      assertThat(status(agent.request())).isEqualTo(200);
      assertThat(status(agent.request().setHeader("Authorization", "Bearer wrong"))).isEqualTo(401);
      assertThat(status(agent.request().setHeader("Authorization", "Bearer " + gateway.newToken())))
          .isEqualTo(404);
      assertThat(status(agent.request().setHeader(ScriptedHttpClient.SESSION, "guessed")))
          .isEqualTo(404);
      assertThat(status(agent.request().setHeader("Content-Type", "text/plain"))).isEqualTo(415);
      assertThat(status(agent.request().header("Origin", "https://other.example.com")))
          .isEqualTo(403);
      assertThat(
              post(agent.request().header("Origin", "https://app.example.com"), PING)
                  .headers()
                  .firstValue("Access-Control-Allow-Origin"))
          .contains("https://app.example.com");
    }
  }

  private static String statusForHost(String host) throws IOException {
    try (Socket socket = new Socket(gateway.url.getHost(), gateway.url.getPort())) {
      socket
          .getOutputStream()
          .write(("GET /mcp HTTP/1.1\r\nHost: " + host + "\r\n\r\n").getBytes(UTF_8));
      return new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8)).readLine();
    }
  }

  @Test
  void aForeignHostIsTurnedAwayBeforeAnythingElse() throws IOException {
    assertThat(statusForHost("rebound.example.com")).contains("403");
    assertThat(statusForHost("localhost")).contains("401");
  }

  @Test
  void aMalformedOrOversizedBodyGetsAnErrorAndTheSessionLivesOn() {
    try (ScriptedHttpClient agent = gateway.agent(Era.LEGACY)) {
      HttpResponse<String> broken = post(agent.request(), "{\"id\":5,\"method\":");
      HttpResponse<String> huge =
          post(agent.request(), "{\"id\":6,\"x\":\"" + "x".repeat(17 << 20) + "\"}");

      assertThat(List.of(broken.statusCode(), huge.statusCode())).containsExactly(400, 413);
      assertThat(broken.body()).contains("\"id\":5", "-32700");
      assertThat(huge.body()).contains("\"id\":6", "-32600");
      assertThat(agent.ask("ping", "{}")).isEmpty();
    }
  }

  @Test
  void eachSessionHasASandboxOfItsOwnThatEndsWithIt() {
    String token = gateway.newToken();
    List<ProcessHandle> before = servers();
    ScriptedHttpClient first = new ScriptedHttpClient(gateway.url, token, Era.LEGACY);
    assertThat(first.call("p__count", "{}")).isEqualTo("1");
    List<ProcessHandle> own = servers().stream().filter(one -> !before.contains(one)).toList();

    try (ScriptedHttpClient second = new ScriptedHttpClient(gateway.url, token, Era.LEGACY)) {
      assertThat(second.call("p__count", "{}")).isEqualTo("1");
      first.close();

      assertThat(own).hasSize(1);
      RunningCommand.eventually("its server is gone", () -> !own.get(0).isAlive());
      assertThat(status(first.request())).isEqualTo(404);
      assertThat(second.call("p__count", "{}")).isEqualTo("2");
    }
  }

  private static List<ProcessHandle> servers() {
    return gateway
        .started
        .process()
        .descendants()
        .filter(one -> one.info().commandLine().orElse("").endsWith("puppet.mjs"))
        .toList();
  }

  @Test
  void callersWithNoSessionShareAConversationIfTheyShareAToken() {
    String token = gateway.newToken();
    try (ScriptedHttpClient first = new ScriptedHttpClient(gateway.url, token, Era.MODERN);
        ScriptedHttpClient second = new ScriptedHttpClient(gateway.url, token, Era.MODERN);
        ScriptedHttpClient stranger = gateway.agent(Era.MODERN)) {
      assertThat(List.of(first, second, stranger))
          .map(agent -> agent.call("p__count", "{}"))
          .containsExactly("1", "2", "1");
    }
  }

  @Test
  void aToolCannotChangeTheTokens() {
    try (ScriptedHttpClient agent = gateway.agent(Era.MODERN)) {
      assertThat(agent.call("shell", "{input:'echo mine >> other'}")).isEmpty();
      assertThat(agent.call("shell", "{input:'echo mine >> tokens'}")).startsWith("error: ");
    }
  }

  @Test
  void anAddressThatCannotBeServedIsRefusedWithTheFix() throws IOException {
    here.aegis("serve", "--http", "0.0.0.0:0")
        .run()
        .assertComplained(1, "needs a bearer token", "AEGIS_TOKEN");
    here.aegis("serve", "--http", "localhost").run().assertComplained(1, "HOST:PORT");
    here.aegis("serve", "--http", gateway.url.getAuthority())
        .run()
        .assertComplained(1, "cannot listen", "port 0");
  }
}
