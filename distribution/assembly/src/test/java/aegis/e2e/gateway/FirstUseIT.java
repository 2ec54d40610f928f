package aegis.e2e.gateway;

import static aegis.e2e.gateway.ScriptedClient.json;
import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.CommandResult;
import aegis.e2e.fixture.Npm;
import aegis.e2e.fixture.UserWorkspace;
import aegis.e2e.gateway.ScriptedClient.Era;
import com.fasterxml.jackson.databind.JsonNode;
import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The manual's snippets, and a client's settings imported and then served. */
class FirstUseIT {
  private UserWorkspace here;

  @BeforeEach
  void enterWorkspace() throws IOException {
    here = GatewayFixtures.workspace();
    Files.createSymbolicLink(here.path("node_modules"), Npm.install("mcp").resolve("node_modules"));
    here.write("notes/a.txt", "a note");
  }

  private static List<String> resultText(JsonNode command, JsonNode arguments) {
    return Stream.concat(Stream.of(command), arguments.valueStream())
        .map(JsonNode::asText)
        .toList();
  }

  @Test
  void everySnippetForStdioStartsTheManualsConfig() throws IOException {
    here.write("aegis.yaml", GatewayManual.blocks("The MCP gateway", "yaml").get(0));
    Set<List<String>> commands = new HashSet<>();
    for (String block : GatewayManual.blocks("Connect a client", "json")) {
      commands.add(resultText(json(block).findPath("command"), json(block).findPath("args")));
    }
    commands.add(
        resultText(
            json(GatewayManual.find("Connect a client", "command = (.*)").get(0)),
            json(GatewayManual.find("Connect a client", "args = (.*)").get(0))));
    commands.add(
        List.of(GatewayManual.find("Connect a client", "mcp add aegis -- (.*)").get(0).split(" ")));
    assertThat(commands).hasSize(1);

    List<String> command = new ArrayList<>();
    for (String word : commands.iterator().next()) {
      command.add(
          word.replace("/opt/aegis", here.distribution().home().toString())
              .replace("/srv/agent", here.folder().toString()));
    }
    ProcessBuilder elsewhere =
        here.command(command.toArray(String[]::new)).builder().directory(new File("/"));
    try (ScriptedStdioClient agent = ScriptedStdioClient.of(elsewhere, Era.LEGACY)) {
      assertThat(agent.call("count", "{input:'a b'}")).isEqualTo("2\n");
      assertThat(agent.call("files__read_text_file", "{path:'" + here.path("notes/a.txt") + "'}"))
          .isEqualTo("a note");
    }
  }

  @Test
  void theSnippetForHttpReachesTheGateway() throws IOException {
    here.write("aegis.yaml", "tools: {count: {command: [wc, -w]}}");
    JsonNode snippet = json(GatewayManual.blocks("HTTP", "json").get(0));
    URI url = URI.create(snippet.findPath("url").asText());
    String flags = GatewayManual.find("HTTP", "aegis serve (--http \\S+)").get(0);
    assertThat(flags).endsWith(url.getAuthority());

    try (HttpMcpServer gateway =
            new HttpMcpServer(
                GatewayFixtures.serve(here)
                    .env("AEGIS_TOKEN", "TOKEN")
                    .with(flags.replace(":" + url.getPort(), ":0").split(" ")));
        ScriptedClient agent =
            new ScriptedHttpClient(
                gateway.url.resolve(url.getPath()),
                snippet.findPath("Authorization").asText().replace("Bearer ", ""),
                Era.LEGACY)) {
      assertThat(agent.call("count", "{input:'a b'}")).isEqualTo("2\n");
    }
  }

  @Test
  void importedServersRunWithTheGrantsThatWereInferred() throws IOException {
    here.mkdir("graph");
    here.write(
        ".mcp.json",
        """
        {"mcpServers": {
          "files": {"command": "npx", "args": ["-y", "@modelcontextprotocol/server-filesystem", "./notes"]},
          "memory": {"command": "npx", "args": ["-y", "@modelcontextprotocol/server-memory"],
                     "env": {"MEMORY_FILE_PATH": "./graph/memory.jsonl", "API_TOKEN": "swordfish"}}}}
        """);

    CommandResult imported = here.aegis("import", ".mcp.json").succeed();

    assertThat(imported.stdout()).doesNotContain("swordfish", "network: [registry");
    assertThat(imported.stderr()).contains("API_TOKEN").doesNotContain("swordfish");
    here.write("aegis.yaml", imported.stdout());
    try (ScriptedStdioClient agent =
        ScriptedStdioClient.of(
            GatewayFixtures.serve(here).env("API_TOKEN", "swordfish").builder(), Era.LEGACY)) {
      assertThat(agent.call("files__read_text_file", "{path:'" + here.path("notes/a.txt") + "'}"))
          .isEqualTo("a note");
      assertThat(
              agent.call(
                  "files__write_file", "{path:'" + here.path("notes/b.txt") + "',content:''}"))
          .startsWith("error: ");
      agent.call(
          "memory__create_entities",
          "{entities:[{name:'Ada',entityType:'person',observations:[]}]}");
    }
    assertThat(here.path("graph/memory.jsonl")).content().contains("Ada");
  }
}
