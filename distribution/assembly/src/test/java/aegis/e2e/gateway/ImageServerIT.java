package aegis.e2e.gateway;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.ImageRegistry;
import aegis.e2e.fixture.Live;
import aegis.e2e.fixture.LongTest;
import aegis.e2e.fixture.TestImages;
import aegis.e2e.fixture.UserWorkspace;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

/** An MCP server that comes as an image, for a user who is not root and has no engine. */
@LongTest
class ImageServerIT {
  private static final String CONFIG =
      """
      defaults: {rung: %s}
      tools:
        server: {image: '%s', mcp: []}
        read: {image: '%2$s', command: [cat, /app/first], warm: 1}
      """;

  @Test
  void aPulledServerAnswersOnFourRungsWithOnlyThatWordChanged() throws IOException {
    UserWorkspace here = GatewayFixtures.workspace();
    here.shell(
            "mkdir bin && ln -s /usr/bin/* bin && ln -sf /usr/sbin/* bin && rm -f"
                + " bin/{podman,docker}*")
        .succeed();
    Path path = here.path("bin");
    String image;
    try (ImageRegistry registry = new ImageRegistry()) {
      registry.push(TestImages.PYTHON, "--dest-compress-level=1");
      registry.pull(here, "python").env("PATH", path).succeed();
      image = registry.address() + "/python";
    }
    here.aegis("run", "--rung", "container", "--image", "localhost/absent", "--", "true")
        .env("PATH", path)
        .run()
        .assertComplained(125, "is not in the store");

    for (String rung : List.of("process", "container", "gvisor", "microvm-emulated")) {
      here.require(rung).write("aegis.yaml", CONFIG.formatted(rung, image));
      ProcessBuilder serve = GatewayFixtures.serve(here).env("PATH", path).builder();
      try (ScriptedStdioClient agent = ScriptedStdioClient.of(serve, ScriptedClient.Era.LEGACY)) {
        assertThat(agent.call("server__where", "{}"))
            .as("%s: %s", rung, agent.stderr())
            .isEqualTo("hello from-cmd in /app");
        assertThat(agent.call("read", "{}")).isEqualTo("upper\n");
      }
      Live.recordRung(rung);
    }
  }
}
