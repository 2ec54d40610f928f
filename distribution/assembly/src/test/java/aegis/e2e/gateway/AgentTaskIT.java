package aegis.e2e.gateway;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.Live;
import aegis.e2e.fixture.OnEachRung;
import aegis.e2e.fixture.Rungs;
import aegis.e2e.fixture.UserWorkspace;
import com.sun.net.httpserver.HttpServer;
import io.modelcontextprotocol.client.McpClient;
import io.modelcontextprotocol.client.McpSyncClient;
import io.modelcontextprotocol.client.transport.HttpClientStreamableHttpTransport;
import io.modelcontextprotocol.spec.McpSchema;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.time.Duration;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

/** An agent does a whole task in a workspace, by the official SDK, and the operator applies it. */
@Rungs(
    value = {},
    once = {"process", "container", "gvisor"},
    onceInAll = "microvm-emulated")
class AgentTaskIT extends OnEachRung {
  private static final Duration PATIENCE = Duration.ofSeconds(400);
  private static final String SERVER =
      """
      const text = () => 'hello';
      module.exports = text;
      if (require.main === module) {
        require('http').createServer((request, reply) => reply.end(text())).listen(8000, () => console.log('up'));
      }
      """;

  private McpSyncClient agent;

  /** Serves one package, as npm's registry would. */
  private HttpServer startRegistry() throws IOException {
    UserWorkspace source = UserWorkspace.of(user);
    source.write("package/package.json", "{\"name\": \"shout\", \"version\": \"1.0.0\"}");
    source.write("package/index.js", "module.exports = text => text.toUpperCase();");
    byte[] archive = source.command("tar", "czf", "-", "package").succeed().bytes();
    HttpServer registry =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    byte[] listing =
        """
        {"name": "shout", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0":
          {"name": "shout", "version": "1.0.0", "dist": {"tarball": "http://localhost:%d/shout.tgz"}}}}
        """
            .formatted(registry.getAddress().getPort())
            .getBytes(UTF_8);
    registry.createContext(
        "/",
        exchange -> {
          byte[] body = exchange.getRequestURI().getPath().endsWith(".tgz") ? archive : listing;
          exchange.sendResponseHeaders(200, body.length);
          try (OutputStream out = exchange.getResponseBody()) {
            out.write(body);
          }
        });
    registry.start();
    return registry;
  }

  private String call(String tool, Map<String, Object> arguments) {
    McpSchema.CallToolResult result =
        agent.callTool(
            McpSchema.CallToolRequest.builder("dev__" + tool).arguments(arguments).build());
    String text =
        result.content().stream()
            .map(part -> ((McpSchema.TextContent) part).text())
            .collect(Collectors.joining("\n"));
    assertThat(text).doesNotContain("gvisor", "microvm", "isolated");
    return (Boolean.TRUE.equals(result.isError()) ? "error: " : "") + text;
  }

  private String shell(String command, String expected) {
    String text = call("shell", Map.of("command", command));
    assertThat(text).matches("(?s)" + expected);
    return text;
  }

  @Test
  void anAgentInstallsEditsServesBreaksAndRestoresAndTheOperatorApplies() throws IOException {
    Live.program("npm");
    here.write("project/package.json", "{\"name\": \"site\", \"version\": \"1.0.0\"}\n");
    here.write("project/server.js", SERVER);
    here.write(
        "project/test.js",
        "require('assert').equal(require('./server')(), 'HELLO'); console.log('passed');\n");
    HttpServer registry = startRegistry();
    String address = "localhost:" + registry.getAddress().getPort();
    configure(
        "tools: {dev: {workspace: true, stage: [project], network: ['%s'], publish: ['0:8000']}}"
            .formatted(address));
    String name;
    try (HttpMcpServer gateway =
            new HttpMcpServer(GatewayFixtures.serve(here).with("--http", "0"));
        McpSyncClient client =
            McpClient.sync(
                    HttpClientStreamableHttpTransport.builder(
                            "http://" + gateway.url.getAuthority())
                        .build())
                .requestTimeout(PATIENCE)
                .initializationTimeout(PATIENCE)
                .build()) {
      agent = client;
      client.initialize();
      assertThat(client.listTools().tools())
          .map(McpSchema.Tool::name)
          .containsExactly(
              "dev__shell",
              "dev__read_file",
              "dev__write_file",
              "dev__edit_file",
              "dev__diff",
              "dev__snapshot",
              "dev__restore");

      String published =
          shell("cd project; export npm_config_registry=http://" + address, ".*127.0.0.1:\\d+ .*")
              .replaceAll("(?s).*(127.0.0.1:\\d+).*", "$1");
      shell("npm install --no-audit --no-fund --no-update-notifier shout", "\\s*added 1 package.*");
      assertThat(
              call(
                  "edit_file",
                  Map.of(
                      "path",
                      "project/server.js",
                      "old_text",
                      "'hello'",
                      "new_text",
                      "require('shout')('hello')")))
          .startsWith("edited");
      shell("node server.js >~/log 2>&1 & until grep -qs up ~/log; do sleep 0.2; done", "");
      shell("curl -s localhost:8000", "HELLO");
      try (InputStream page = URI.create("http://" + published).toURL().openStream()) {
        assertThat(page).hasContent("HELLO");
      }
      assertThat(call("snapshot", Map.of("tag", "works"))).startsWith("saved");
      shell("rm -r node_modules; node test.js", "error: .*Cannot find module 'shout'.*exit code 1");
      assertThat(call("restore", Map.of("tag", "works"))).startsWith("restored");
      shell("node test.js", "passed\n.*");
      assertThat(call("diff", Map.of())).contains("+const text = () => require('shout')('hello');");
      name =
          here.aegis("workspace", "list", "--json")
              .succeed()
              .json()
              .path("workspaces")
              .valueStream()
              .filter(one -> one.path("staged").toString().contains(here.folder().toString()))
              .findFirst()
              .orElseThrow()
              .path("name")
              .asText();
      assertThat(here.aegis("workspace", "diff", name).succeed().stdout())
          .contains("b/project/node_modules/shout/index.js");
    } finally {
      registry.stop(0);
    }

    assertThat(here.path("project/server.js")).hasContent(SERVER);
    here.aegis("workspace", "apply", name).succeed();
    here.command("node", "project/test.js").run().assertPrinted("passed\n");
    here.aegis("workspace", "remove", name).succeed();
  }
}
