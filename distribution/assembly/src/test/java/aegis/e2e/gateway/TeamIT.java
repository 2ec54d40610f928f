package aegis.e2e.gateway;

import static aegis.e2e.fixture.RunningCommand.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.UserWorkspace;
import com.fasterxml.jackson.databind.JsonNode;
import io.modelcontextprotocol.client.McpClient;
import io.modelcontextprotocol.client.McpSyncClient;
import io.modelcontextprotocol.client.transport.HttpClientStreamableHttpTransport;
import io.modelcontextprotocol.spec.McpError;
import io.modelcontextprotocol.spec.McpSchema;
import java.net.http.HttpRequest;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;

/** Two users share one gateway, with the official client and servers, and an operator steers it. */
class TeamIT {
  private static final String ANN = "  ann: {token-file: tokens/ann, tools: [files, tracker]}\n";
  private static final String BOB = "  bob: {token-file: tokens/bob, tools: [nap]}\n";

  private static McpSyncClient connect(HttpMcpServer gateway, String token) {
    McpSyncClient client =
        McpClient.sync(
                HttpClientStreamableHttpTransport.builder("http://" + gateway.url.getAuthority())
                    .requestBuilder(
                        HttpRequest.newBuilder().header("Authorization", "Bearer " + token))
                    .build())
            .requestTimeout(Duration.ofMinutes(2))
            .initializationTimeout(Duration.ofMinutes(2))
            .build();
    client.initialize();
    return client;
  }

  private static String call(McpSyncClient client, String tool, Map<String, Object> arguments) {
    try {
      McpSchema.CallToolResult result =
          client.callTool(McpSchema.CallToolRequest.builder(tool).arguments(arguments).build());
      return (Boolean.TRUE.equals(result.isError()) ? "error: " : "")
          + ((McpSchema.TextContent) result.content().get(0)).text();
    } catch (McpError e) {
      return "error: " + e.getMessage();
    }
  }

  private static List<String> tools(McpSyncClient client) {
    return client.listTools().tools().stream().map(McpSchema.Tool::name).toList();
  }

  @Test
  void usersAreKeptApartAndTheOperatorDecidesWhatIsWrittenAndWhatLeaves() throws Exception {
    UserWorkspace here = GatewayFixtures.workspace();
    Operator operator = new Operator(here);
    here.write("tokens/ann", "ann-token\n");
    here.write("tokens/bob", "bob-token\n");
    here.mkdir("notes");
    try (HttpMcpServer remote =
        new HttpMcpServer(
            here.command(
                GatewayFixtures.node(), GatewayFixtures.script("fixture").toString(), "http"))) {
      String tools =
          """
          tools:
            files:
              mcp: [$filesystem, notes]
              read: [$NPM]
              write: [notes]
              secrecy: [private]
              only: ["read_*", write_file]
              deny: [read_media_file]
              approve: [write_file]
            tracker: {url: "%s"}
            nap: {command: [sleep, "613"], limits: {time: 20m}}
          users:
          """
              .formatted(remote.url);
      GatewayFixtures.configure(here, tools + ANN + BOB);
      Map<String, Object> note =
          Map.of("path", here.path("notes/a.txt").toString(), "content", "salaries");
      try (HttpMcpServer gateway =
              new HttpMcpServer(GatewayFixtures.serve(here).with("--http", "0"));
          McpSyncClient bob = connect(gateway, "bob-token")) {
        try (McpSyncClient ann = connect(gateway, "ann-token")) {
          assertThat(tools(ann))
              .contains("files__read_text_file", "files__write_file", "tracker__test_simple_text")
              .doesNotContain("nap", "files__read_media_file", "files__move_file");
          assertThat(tools(bob)).containsExactly("nap");
          assertThat(call(bob, "tracker__test_simple_text", Map.of())).contains("Unknown tool");
          assertThat(call(ann, "files__list_allowed_directories", Map.of()))
              .contains("Unknown tool");
          assertThat(call(ann, "tracker__test_simple_text", Map.of())).doesNotStartWith("error: ");

          Future<String> write =
              CompletableFuture.supplyAsync(() -> call(ann, "files__write_file", note));
          JsonNode approval = operator.awaitApproval();
          assertThat(approval.at("/arguments/content").asText()).isEqualTo("salaries");
          assertThat(approval.at("/label/taints").toString()).contains("tool:tracker");
          assertThat(here.path("notes/a.txt")).doesNotExist();
          operator.decide("allow", approval);
          assertThat(write.get()).doesNotStartWith("error: ");
          assertThat(here.path("notes/a.txt")).hasContent("salaries");

          assertThat(call(ann, "tracker__test_simple_text", Map.of())).contains("tagged private");
        }
        try (McpSyncClient ann = connect(gateway, "ann-token")) {
          assertThat(call(ann, "tracker__test_simple_text", Map.of())).contains("tagged private");
          here.aegis("declassify", "user-ann", "private").succeed();
          assertThat(call(ann, "tracker__test_simple_text", Map.of())).doesNotStartWith("error: ");
        }

        Future<String> nap = CompletableFuture.supplyAsync(() -> call(bob, "nap", Map.of()));
        eventually("the call runs", () -> Operator.runs(gateway, "sleep 613"));
        assertThat(operator.ps().at("/calls/0/user").asText()).isEqualTo("bob");
        GatewayFixtures.configure(here, tools + ANN);
        assertThat(nap.get()).startsWith("error: ");
        eventually("the call is dead", () -> !Operator.runs(gateway, "sleep 613"));
      }
    }
    assertThat(operator.audit())
        .containsPattern("call nap .*user=bob.*outcome=severed")
        .containsPattern("operator files .*user=ann.*allow \\w+ tools/call write_file")
        .containsPattern("declassification .*user=ann")
        .doesNotContain("salaries");
    assertThat(here.aegis("audit", "--json").succeed().stdout()).contains("unconfined-remote-mcp");
  }
}
