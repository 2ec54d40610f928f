package aegis.e2e.network;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.CommandResult;
import aegis.e2e.fixture.Live;
import aegis.e2e.fixture.TestDaemon;
import aegis.e2e.fixture.User;
import aegis.e2e.fixture.UserWorkspace;
import org.junit.jupiter.api.Test;

/**
 * A call that the daemon serves sends its caller's secret, and never the daemon's or an earlier
 * one.
 */
class DaemonSecretsIT {
  @Test
  void eachCallUsesTheValueThatItsCallerHas() throws Exception {
    Live.program("curl");
    UserWorkspace here = UserWorkspace.of(User.leastPrivileged()).require("process").withOwnState();
    try (TokenHttpsServer api = new TokenHttpsServer(here.folder());
        TestDaemon daemon = new TestDaemon(here, TokenHttpsServer.trusting(here.aegis()))) {
      here.write(
          "main.sh",
          "curl -so /dev/null -w '%{http_code} ' -H \"Authorization: Bearer $TOKEN\" \"$API\"");
      here.write(
          "aegis.yaml",
          "tools: {t: {command: [sh, main.sh], read: [main.sh], %s}}".formatted(api.grants()));
      String script =
          "for REAL_TOKEN in wrong $REAL_TOKEN $REAL_TOKEN wrong ''; do \"$AEGIS\" call t; done";

      CommandResult result =
          TokenHttpsServer.trusting(here.shell(script)).env("AEGIS_DAEMON", "require").run();

      assertThat(result.assertStatus(125).stdout()).isEqualTo("401 200 200 401 ");
      assertThat(result.stderr()).contains("REAL_TOKEN is not set");
      assertThat(daemon.process().stderr()).doesNotContain(TokenHttpsServer.TOKEN);
    }
  }
}
