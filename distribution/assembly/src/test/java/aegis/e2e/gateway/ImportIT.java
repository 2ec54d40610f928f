package aegis.e2e.gateway;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.Live;
import aegis.e2e.fixture.UserWorkspace;
import aegis.e2e.gateway.ScriptedClient.Era;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Files that clients really have are imported, checked, and then called. */
class ImportIT {
  /** An MCP server with the tools "show" and "wipe". Its answer is what its arguments print. */
  private static final String SERVER =
      """
      while read -r line; do
        id=$(echo "$line" | sed -n 's/.*"id":\\([^,}]*\\).*/\\1/p')
        case $line in
        *'"initialize"'*) result='"protocolVersion":"2025-11-25","capabilities":{"tools":{}}' ;;
        *'"tools/list"'*) result='"tools":[{"name":"show","inputSchema":{}},{"name":"wipe","inputSchema":{}}]' ;;
        *) result='"content":[{"type":"text","text":"'$("$@")'"}]' ;;
        esac
        [ -z "$id" ] || echo '{"jsonrpc":"2.0","id":'"$id"',"result":{'"$result"'}}'
      done
      """;

  /** Starts that server only if it runs in the virtual environment, which has this module. */
  private static final String PYTHON =
      """
      import os, installed
      def main():
          os.execv("/bin/sh", ["sh", "server.sh", "printenv", "TEMPLATES"])
      if __name__ == "__main__":
          main()
      """;

  private UserWorkspace here;

  @BeforeEach
  void makeWorkspace() throws IOException {
    here = GatewayFixtures.workspace();
  }

  private ScriptedStdioClient serveImported(String file) throws IOException {
    here.write("aegis.yaml", here.aegis("import", file).succeed().stdout());
    here.aegis("check").succeed();
    return ScriptedStdioClient.of(here, Era.LEGACY);
  }

  private void makePythonProject(String folder) throws IOException {
    here.write(folder + "/server.sh", SERVER);
    here.write(folder + "/app.py", PYTHON);
    here.shell(
            "cd %s && /usr/bin/python3 -m venv --without-pip .venv && touch \"$(echo .venv/lib/*/site-packages)/installed.py\""
                .formatted(folder))
        .succeed();
  }

  @Test
  void aVirtualEnvironmentAPackageWithSeveralProgramsAndAUrlRun() throws IOException {
    makePythonProject("app");
    here.write(
        "node_modules/kit/package.json",
        "{\"bin\": {\"kit-cli\": \"cli.js\", \"kit\": \"server.mjs\"}}");
    here.write("node_modules/kit/server.mjs", Files.readString(GatewayFixtures.script("puppet")));
    try (HttpMcpServer remote =
        new HttpMcpServer(
            here.command(
                GatewayFixtures.node(), GatewayFixtures.script("fixture").toString(), "http"))) {
      here.write(
          ".mcp.json",
          """
          {"mcpServers": {
            "py": {"command": "%s/.venv/bin/python", "args": ["app.py"], "cwd": "%1$s",
                   "env": {"TEMPLATES": "en", "WITH_GUI": "true"}, "disabledTools": ["wipe"]},
            "kit": {"command": "npx", "args": ["-y", "kit"]},
            "far": {"type": "http", "url": "%s"}}}
          """
              .formatted(here.path("app"), remote.url));
      try (ScriptedStdioClient agent = serveImported(".mcp.json")) {
        assertThat(agent.call("py__show", "{}")).isEqualTo("en");
        assertThat(agent.call("py__wipe", "{}")).contains("Unknown tool");
        assertThat(agent.call("kit__count", "{}")).isEqualTo("1");
        assertThat(agent.call("far__test_simple_text", "{}")).doesNotStartWith("error: ");
      }
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          opencode.json | {"mcp": {"s": {"type": "local", "command": ["node", "run.js"]}}}
          config.toml   | [mcp_servers.s];command = "node";args = ["run.js"]
          """)
  void opencodesAndCodexsFilesRun(String file, String lines) throws IOException {
    here.write("package.json", "{\"type\": \"module\"}");
    here.write("run.js", Files.readString(GatewayFixtures.script("puppet")));
    here.write(file, lines.replace(';', '\n'));
    try (ScriptedStdioClient agent = serveImported(file)) {
      assertThat(agent.call("s__count", "{}")).isEqualTo("1");
    }
  }

  @Test
  void uvRunsTheProjectWithItsEnvFile() throws IOException {
    Path uv = Live.optional("uv").toRealPath();
    makePythonProject(".");
    here.write("pyproject.toml", "[project]\nname = \"app\"\nversion = \"1\"\n");
    here.write(".env", "TEMPLATES=de\n");
    here.write(".venv/bin/app-mcp", "#!" + here.path(".venv/bin/python") + "\n" + PYTHON);
    here.shell("chmod +x .venv/bin/app-mcp").succeed();
    here.write(
        ".mcp.json",
        """
        {"mcpServers": {"s": {"command": "%s", "args": ["run", "--env-file", ".env", "app-mcp"]}}}
        """
            .formatted(uv));
    try (ScriptedStdioClient agent = serveImported(".mcp.json")) {
      assertThat(agent.call("s__show", "{}")).isEqualTo("de");
    }
  }

  @Test
  void aDockerEntryGivesItsArgumentsToTheImagesEntrypoint() throws IOException {
    here.write("layer/server.sh", SERVER);
    here.write("data/note", "mounted");
    here.shell(
            """
            set -e
            mkdir layer/bin && cp %s layer/bin/busybox
            for name in sh sed cat; do ln -s busybox layer/bin/$name; done
            tar -cf layer.tar -C layer .
            echo '{"config": {"Entrypoint": ["sh", "/server.sh", "cat"], "Cmd": ["/absent"]},
              "rootfs": {"diff_ids": ["sha256:'$(sha256sum layer.tar | cut -c-64)'"]}}' >config.json
            echo '[{"Config": "config.json", "RepoTags": ["mcp/notes:latest"], "Layers": ["layer.tar"]}]' >manifest.json
            tar -cf image.tar manifest.json config.json layer.tar
            """
                .formatted(Live.program("busybox")))
        .succeed();
    here.aegis("image", "import", "image.tar").succeed();
    here.write(
        ".mcp.json",
        """
        {"mcpServers": {"s": {"command": "docker",
          "args": ["run", "-i", "--rm", "-v", "%s:/projects", "mcp/notes", "/projects/note"]}}}
        """
            .formatted(here.path("data")));
    try (ScriptedStdioClient agent = serveImported(".mcp.json")) {
      assertThat(agent.call("s__show", "{}")).isEqualTo("mounted");
    }
  }
}
