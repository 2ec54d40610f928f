package aegis.e2e.gateway;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.UserWorkspace;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A call sees the mounts as they are now, despite a fork server or a sandbox that waits. */
class LaterMountIT {
  @ParameterizedTest
  @ValueSource(ints = {0, 2})
  void aMountBelowAGrantIsSeenByTheNextCall(int warm) throws IOException {
    UserWorkspace here = GatewayFixtures.workspace();
    Path inner = here.mkdir("the grant/inner");
    here.write("the grant/inner/before", "");
    here.write("other/after", "");
    GatewayFixtures.configure(
        here,
        "tools: {list: {command: [ls, '%s'], read: [the grant], warm: %d}}".formatted(inner, warm));
    ProcessBuilder serve = GatewayFixtures.serve(here).builder();
    String launcher = here.distribution().home().resolve("bin/aegis").toString();
    serve
        .command()
        .addAll(
            serve.command().indexOf(launcher), List.of("unshare", "--map-root-user", "--mount"));
    try (ScriptedStdioClient agent = ScriptedStdioClient.of(serve, ScriptedClient.Era.LEGACY)) {
      for (int call = 0; call < 3; call++) {
        assertThat(agent.call("list", "{}")).contains("before");
      }
      here.shell(
              "nsenter -t %d -U -m --preserve-credentials mount --bind %s '%s'"
                  .formatted(agent.process.pid(), here.path("other"), inner))
          .succeed();

      assertThat(agent.call("list", "{}")).contains("after").doesNotContain("before");
    }
  }
}
