package aegis.e2e.gateway;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.Live;
import aegis.e2e.fixture.UserWorkspace;
import aegis.e2e.gateway.ScriptedClient.Era;
import java.io.IOException;
import org.junit.jupiter.api.Test;

/** The model is told what a long-lived server was denied while it worked on a call. */
class ServerDenialsIT {
  private static final String SERVER =
      """
      import json, socket, sys
      for line in sys.stdin:
          request = json.loads(line)
          answer = {"error": {"code": -32601, "message": "unknown"}}
          if request["method"] == "initialize":
              version = request["params"]["protocolVersion"]
              about = {"name": "s", "version": "1"}
              answer = {"result": {"protocolVersion": version, "capabilities": {"tools": {}}, "serverInfo": about}}
          elif request["method"] == "tools/list":
              answer = {"result": {"tools": [{"name": "find", "inputSchema": {"type": "object"}}]}}
          elif request["method"] == "tools/call":
              try:
                  text = socket.gethostbyname(request["params"]["arguments"]["host"])
              except OSError:
                  text = "not found"
              answer = {"result": {"content": [{"type": "text", "text": text}]}}
          if "id" in request:
              print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}), flush=True)
      """;

  @Test
  void eachCallThatMeetsARefusalIsToldAndNoOther() throws IOException {
    Live.program("python3");
    UserWorkspace here = GatewayFixtures.workspace();
    here.write("server.py", SERVER);
    here.write("aegis.yaml", "tools: {s: {mcp: [python3, server.py], read: [server.py]}}");
    try (ScriptedStdioClient agent = ScriptedStdioClient.of(here, Era.LEGACY)) {
      for (int round = 0; round < 2; round++) {
        assertThat(agent.call("s__find", "{host:'files.example.invalid'}"))
            .startsWith("not found|aegis: the tool was refused access to files.example.invalid");
        assertThat(agent.call("s__find", "{host:'localhost'}")).isEqualTo("127.0.0.1");
      }
      assertThat(agent.transcript()).doesNotContain("process", "isolated", "rung");
    }
  }
}
