package aegis.e2e.gateway;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.OnEachRung;
import aegis.e2e.fixture.Rungs;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.modelcontextprotocol.client.McpClient;
import io.modelcontextprotocol.client.McpSyncClient;
import io.modelcontextprotocol.client.transport.HttpClientStreamableHttpTransport;
import io.modelcontextprotocol.client.transport.ServerParameters;
import io.modelcontextprotocol.client.transport.StdioClientTransport;
import io.modelcontextprotocol.json.jackson2.JacksonMcpJsonMapper;
import io.modelcontextprotocol.spec.McpClientTransport;
import io.modelcontextprotocol.spec.McpSchema;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The official TypeScript and Java clients drive npm's reference servers through the gateway. */
@Rungs(
    value = "process",
    onceInAll = {"gvisor", "microvm-emulated"})
class OfficialClientsIT extends OnEachRung {
  private static final Duration PATIENCE = Duration.ofSeconds(400);

  static {
    System.setProperty("org.slf4j.simpleLogger.log.io.modelcontextprotocol", "warn");
  }

  /** The filesystem server itself allows the whole workspace, so each refusal is the sandbox's. */
  @BeforeEach
  void configureServers() throws IOException {
    here.write("docs/note.txt", "héllo");
    here.write("secret.txt", "secret");
    here.mkdir("out");
    here.mkdir("graph");
    GatewayFixtures.configure(
        here,
        """
        defaults: {rung: %s, limits: {time: 5m}}
        tools:
          files: {mcp: [$filesystem, .], read: [$NPM, docs], write: [out], allow: [roots]}
          memory: {mcp: [$memory], read: [$NPM], write: [graph], env: {MEMORY_FILE_PATH: %s}}
          everything: {mcp: [$everything, stdio], read: [$NPM], allow: [sampling]}
        """
            .formatted(rung, here.path("graph/memory.jsonl")));
  }

  /** Each client uses both transports on the quickest rung, and one on the others. */
  private boolean isQuick() {
    return rung.equals("process") && !user.isRoot();
  }

  @Test
  void typeScript() throws IOException {
    driveFromNode("legacy", here.distribution().launcher().toString(), "serve");
    if (isQuick()) {
      try (HttpMcpServer gateway =
          new HttpMcpServer(GatewayFixtures.serve(here).with("--http", "0"))) {
        driveFromNode("legacy", gateway.url.toString());
        driveFromNode("modern", gateway.url.toString());
      }
      driveFromNode("modern", here.distribution().launcher().toString(), "serve");
    }
  }

  private void driveFromNode(String... arguments) throws IOException {
    JsonNode got =
        here.command(GatewayFixtures.node(), GatewayFixtures.script("client").toString())
            .env("AEGIS_JAVA_OPTS", "-XX:TieredStopAtLevel=1")
            .with(arguments)
            .succeed()
            .json();

    assertThat(got.path("firstTools").asInt()).isPositive();
    assertThat(got.path("tools"))
        .map(JsonNode::asText)
        .contains("files__write_file", "memory__read_graph", "everything__echo");
    assertThat(got.path("read").asText()).isEqualTo("héllo");
    assertThat(got.path("readUngranted").asText()).startsWith("error: ENOENT");
    assertThat(got.path("writeReadOnly").asText()).startsWith("error: ");
    assertThat(got.path("recall").asText()).contains("Ada");
    assertThat(got.path("echo").asText()).isEqualTo("Echo: héllo");
    assertThat(got.path("sampled").asText()).contains("forty-two");
    assertThat(got.path("steps").asInt()).isPositive();
    assertThat(got.path("prompt").asText()).contains("simple prompt");
    assertThat(got.path("resource").asText()).contains("Resource 1");
    assertThat(got.toString()).doesNotContain("gvisor", "microvm", "isolated");
    assertOnlyTheGrantsWereWritten();
  }

  @Test
  void java() throws IOException {
    try (HttpMcpServer gateway =
        new HttpMcpServer(GatewayFixtures.serve(here).with("--http", "0"))) {
      driveFromJava(
          HttpClientStreamableHttpTransport.builder("http://" + gateway.url.getAuthority())
              .build());
    }
    if (isQuick()) {
      ProcessBuilder serve =
          GatewayFixtures.serve(here)
              .with("--config", here.path("aegis.yaml").toString())
              .builder();
      List<String> words = serve.command();
      ServerParameters parameters =
          ServerParameters.builder(words.get(0))
              .args(words.subList(1, words.size()))
              .env(serve.environment())
              .build();
      driveFromJava(
          new StdioClientTransport(parameters, new JacksonMcpJsonMapper(new ObjectMapper())));
    }
  }

  private void driveFromJava(McpClientTransport transport) {
    try (McpSyncClient client =
        McpClient.sync(transport)
            .requestTimeout(PATIENCE)
            .initializationTimeout(PATIENCE)
            .build()) {
      client.initialize();
      Map<String, Object> ada =
          Map.of("name", "Ada", "entityType", "person", "observations", List.of());

      assertThat(client.listTools().tools()).isNotEmpty();
      assertThat(call(client, "files__read_text_file", Map.of("path", path("docs/note.txt"))))
          .isEqualTo("héllo");
      assertThat(call(client, "files__read_text_file", Map.of("path", path("secret.txt"))))
          .startsWith("error: ENOENT");
      call(client, "files__write_file", Map.of("path", path("out/new.txt"), "content", "written"));
      assertThat(
              call(
                  client,
                  "files__write_file",
                  Map.of("path", path("docs/new.txt"), "content", "x")))
          .startsWith("error: ");
      call(client, "memory__create_entities", Map.of("entities", List.of(ada)));
      assertThat(call(client, "memory__read_graph", Map.of())).contains("Ada");
      assertThat(call(client, "everything__echo", Map.of("message", "héllo")))
          .isEqualTo("Echo: héllo");
      // The first list need not wait for a server that is far behind the others.
      assertThat(client.listTools().tools())
          .map(McpSchema.Tool::name)
          .contains("files__write_file", "memory__read_graph", "everything__echo");
      assertThat(client.listPrompts().prompts())
          .map(McpSchema.Prompt::name)
          .contains("everything__simple-prompt");
      assertThat(client.readResource(client.listResources().resources().get(0)).contents())
          .isNotEmpty();
    }
    assertOnlyTheGrantsWereWritten();
  }

  private String path(String name) {
    return here.path(name).toString();
  }

  private static String call(McpSyncClient client, String tool, Map<String, Object> arguments) {
    McpSchema.CallToolResult result =
        client.callTool(McpSchema.CallToolRequest.builder(tool).arguments(arguments).build());
    return (Boolean.TRUE.equals(result.isError()) ? "error: " : "")
        + ((McpSchema.TextContent) result.content().get(0)).text();
  }

  private void assertOnlyTheGrantsWereWritten() {
    assertThat(here.path("out/new.txt")).hasContent("written");
    assertThat(here.path("docs/new.txt")).doesNotExist();
    assertThat(here.path("graph/memory.jsonl")).content().contains("Ada");
  }
}
