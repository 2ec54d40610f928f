package aegis.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.Live;
import aegis.e2e.fixture.Npm;
import aegis.e2e.fixture.OnEachRung;
import aegis.e2e.fixture.Rungs;
import aegis.e2e.fixture.TestCommand;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

/** The reference filesystem server under {@code aegis run}, driven by the official client. */
@Rungs({"process", "container", "gvisor"})
class McpServerIT extends OnEachRung {
  /** The server itself allows the whole workspace, so each refusal is the sandbox's. */
  private JsonNode drive(String... grants) throws IOException {
    Path node = Live.program("node").toRealPath();
    Path modules = Npm.install("mcp").resolve("node_modules");
    TestCommand client =
        here.command(node.toString(), Npm.install("mcp").resolve("client.mjs").toString());
    client.with(
        here.distribution().launcher().toString(),
        "run",
        "--rung",
        rung,
        "--read",
        modules.toString());
    Path server = modules.resolve("@modelcontextprotocol/server-filesystem/dist/index.js");
    return client.with(grants).with("--", node.toString(), server.toString(), ".").succeed().json();
  }

  @Test
  void theServerReachesWhatIsGrantedAndNoMore() throws IOException {
    here.write("docs/note.txt", "héllo");
    here.write("secret.txt", "secret");
    here.mkdir("out");

    assertThat(drive("--read", "docs", "--write", "out"))
        .isEqualTo(
            new ObjectMapper()
                .readTree(
                    """
                    {"offersReading": true, "list": "[FILE] note.txt",
                     "readGranted": "héllo", "readUngranted": "error",
                     "writeGranted": true, "writeReadOnly": false}
                    """));
    assertThat(here.path("out/new.txt")).hasContent("written");
    assertThat(here.path("docs/new.txt")).doesNotExist();

    JsonNode control = drive("--write", ".");
    assertThat(control.path("readUngranted").asText()).isEqualTo("secret");
    assertThat(control.path("writeReadOnly").asBoolean()).isTrue();
  }
}
