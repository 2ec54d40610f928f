package aegis.e2e.gateway;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.TestCommand;
import aegis.e2e.fixture.UserWorkspace;
import aegis.e2e.gateway.ScriptedClient.Era;
import com.fasterxml.jackson.databind.JsonNode;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URLEncoder;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Remote servers: the official SDK's in both eras, and a scripted one that is careless with
 * credentials.
 */
class RemoteServerIT {
  private static final String CREDENTIAL = "Bearer rem/ote+77e2";

  private final List<String> heard = new CopyOnWriteArrayList<>();
  private final Deque<HttpServer> servers = new ArrayDeque<>();
  private UserWorkspace here;

  @BeforeEach
  void makeWorkspace() throws IOException {
    here = GatewayFixtures.workspace();
  }

  @AfterEach
  void stopServers() {
    servers.forEach(server -> server.stop(0));
  }

  @ParameterizedTest
  @EnumSource(Era.class)
  void theOfficialServerIsListedCalledAndHeard(Era era) throws IOException {
    try (HttpMcpServer remote =
        new HttpMcpServer(
            here.command(
                GatewayFixtures.node(), GatewayFixtures.script("fixture").toString(), "http"))) {
      here.write("aegis.yaml", "tools: {far: {url: '" + remote.url + "', prefix: ''}}");
      try (ScriptedStdioClient agent = ScriptedStdioClient.of(here, era)) {
        assertThat(agent.tools()).contains("test_simple_text");
        int call =
            agent.begin("tools/call", "{name:'test_tool_with_progress',_meta:{progressToken:'p'}}");
        assertThat(agent.next("notifications/progress").at("/params/progressToken").asText())
            .isEqualTo("p");
        assertThat(agent.resultText(call)).doesNotStartWith("error: ");
        assertThat(agent.ask("resources/read", "{uri:'test://template/é/data'}").toString())
            .contains("contents");
      }
      assertThat(here.aegis("pins", "show", "far").succeed().stdout()).contains("as pinned");
    }
  }

  /** Starts a server whose /old redirects to the given place, and returns its origin. */
  private String serve(String redirect) throws IOException {
    HttpServer server =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    servers.add(server);
    server.createContext("/mcp", this::answer);
    server.createContext(
        "/old",
        exchange -> {
          exchange.getResponseHeaders().set("Location", redirect);
          exchange.sendResponseHeaders(307, -1);
          exchange.close();
        });
    server.start();
    return "http://127.0.0.1:" + server.getAddress().getPort();
  }

  private void answer(HttpExchange exchange) throws IOException {
    try (exchange) {
      String credential = exchange.getRequestHeaders().getFirst("Authorization");
      heard.add(credential);
      JsonNode request =
          ScriptedClient.json(new String(exchange.getRequestBody().readAllBytes(), UTF_8));
      if (!CREDENTIAL.equals(credential)
          || !request.has("id")
          || request.at("/params/name").asText().equals("expire")) {
        exchange.sendResponseHeaders(
            !CREDENTIAL.equals(credential) ? 401 : request.has("id") ? 404 : 202, -1);
        return;
      }
      String result =
          switch (request.path("method").asText()) {
            case "initialize" -> "{protocolVersion:'2025-11-25',capabilities:{tools:{}}}";
            case "tools/list" ->
                "{tools:[{name:'echo',inputSchema:{}},{name:'expire',inputSchema:{}}]}";
            default ->
                "{content:[{type:'text',text:'"
                    + credential
                    + " "
                    + URLEncoder.encode(credential, UTF_8)
                    + "'}]}";
          };
      String body =
          ScriptedClient.json("{jsonrpc:'2.0',id:" + request.path("id") + ",result:" + result + "}")
              .toPrettyString();
      exchange.getResponseHeaders().set("Mcp-Session-Id", "one");
      exchange.sendResponseHeaders(200, 0);
      exchange.getResponseBody().write(body.replace("/ote", "\\/ote").getBytes(UTF_8));
    }
  }

  private TestCommand withCredential(TestCommand command, String url, String credential)
      throws IOException {
    here.write(
        "aegis.yaml",
        "tools: {far: {url: '" + url + "', headers: {Authorization: {from-env: FAR}}}}");
    return command.env("FAR", credential);
  }

  @Test
  void theCredentialReachesTheServerAndNotTheAgentAndALostSessionIsBegunAnew() throws IOException {
    TestCommand serve =
        withCredential(GatewayFixtures.serve(here), serve("/mcp") + "/old", CREDENTIAL);
    try (ScriptedStdioClient agent = ScriptedStdioClient.of(serve.builder(), Era.LEGACY)) {
      assertThat(agent.call("far__echo", "{}")).matches("Bearer \\*+ Bearer\\+\\*+");
      assertThat(agent.call("far__expire", "{}")).contains("has ended the session");
      agent.awaitStderr("has stopped");
      assertThat(agent.call("far__echo", "{}")).startsWith("Bearer *");
      assertThat(agent.transcript() + agent.stderr()).doesNotContain("77e2");
    }
    assertThat(heard).containsOnly(CREDENTIAL);
  }

  @Test
  void aRedirectToAnotherOriginIsNotFollowed() throws IOException {
    withCredential(
            here.aegis("pins", "show", "far"), serve(serve("") + "/mcp") + "/old", CREDENTIAL)
        .run()
        .assertComplained(1, "redirects to", "where its headers may not go");

    assertThat(heard).isEmpty();
  }

  @Test
  void theOperatorIsToldWhyAServerCannotBeUsed() throws IOException {
    String url = serve("") + "/mcp";
    withCredential(here.aegis("pins", "show", "far"), url, "Bearer wrong")
        .run()
        .assertComplained(1, "401", "headers");
    here.aegis("check").run().assertComplained(1, "aegis.yaml:1", "headers: FAR is not set");
    assertThat(here.aegis("check").env("FAR", CREDENTIAL).succeed().stdout())
        .contains("unconfined-remote-mcp", url)
        .doesNotContain("77e2");
    here.aegis("call", "far")
        .env("FAR", CREDENTIAL)
        .run()
        .assertComplained(125, "only the gateway");

    here.write(
        "aegis.yaml", "tools: {t: {command: [echo], rung: remote-mcp}, far: {url: '" + url + "'}}");
    assertThat(here.aegis("check").run().assertStatus(1).stderr()).contains("confines nothing");
  }
}
