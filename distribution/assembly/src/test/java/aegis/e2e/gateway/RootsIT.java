package aegis.e2e.gateway;

import static aegis.e2e.gateway.ScriptedClient.json;
import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.RunningCommand;
import aegis.e2e.fixture.UserWorkspace;
import aegis.e2e.gateway.ScriptedClient.Era;
import java.io.IOException;
import org.junit.jupiter.api.Test;

/** The filesystem server drops its own list of folders for the roots that a client announces. */
class RootsIT {
  @Test
  void theGrantsStillBoundIt() throws IOException {
    UserWorkspace here = GatewayFixtures.workspace();
    here.write("docs/note.txt", "note");
    here.write("more/note.txt", "more");
    here.write("secret.txt", "secret");
    GatewayFixtures.configure(
        here,
        "tools: {files: {mcp: [$filesystem, docs], read: [$NPM, docs, more], allow: [roots]}}");
    try (ScriptedStdioClient agent = ScriptedStdioClient.of(here, Era.LEGACY)) {
      String id = agent.next("roots/list").path("id").toString();

      agent.send(
          json(
              "{jsonrpc:'2.0',id:%s,result:{roots:[{uri:'%s'}]}}"
                  .formatted(id, here.folder().toUri())));

      RunningCommand.eventually(
          "the server allows more", () -> read(agent, here, "more/note.txt").equals("more"));
      assertThat(read(agent, here, "secret.txt")).startsWith("error: ENOENT");
    }
  }

  private static String read(ScriptedClient agent, UserWorkspace here, String name) {
    return agent.call("files__read_text_file", "{path:'" + here.path(name) + "'}");
  }
}
