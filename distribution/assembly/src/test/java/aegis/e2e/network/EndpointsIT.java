package aegis.e2e.network;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.CommandResult;
import aegis.e2e.fixture.Live;
import aegis.e2e.fixture.OnEachRung;
import aegis.e2e.fixture.Rungs;
import aegis.e2e.fixture.TestCommand;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Unmodified clients reach what {@code --network} grants, with no proxy variable. */
@Rungs(
    value = {},
    once = {"process", "container", "gvisor", "microvm-emulated"})
class EndpointsIT extends OnEachRung {
  @AutoClose private static GitAndPostgresServers daemons;

  @BeforeAll
  static void startDaemons() throws IOException {
    daemons = GitAndPostgresServers.start();
  }

  @Test
  void curlGitAndPsqlReachTheirServersAndNoOther() throws Exception {
    Live.program("curl");
    Files.copy(TokenHttpsServer.keys().resolve("server.pem"), here.path("server.pem"));
    try (TokenHttpsServer api = new TokenHttpsServer(here.folder());
        TokenHttpsServer second = new TokenHttpsServer(here.folder())) {
      String script =
          """
          curl -sS --cacert server.pem %s/open && echo
          git clone -q git://git.localhost:%d/repo.git ~/repo && cat ~/repo/note
          psql -h localhost -p %d -U test -d postgres -Atc 'select 6 * 7'
          curl -sk https://127.0.0.1:%d/open || echo no second server
          curl -s https://other.example.org/ || echo no other name
          """
              .formatted(api.url(), daemons.gitPort(), daemons.sqlPort(), second.port());
      TestCommand command = TokenHttpsServer.resolving(run("--read", "server.pem"));
      for (String grant :
          List.of(
              "*.example.test:" + api.port(),
              "127.0.0.1:" + api.port(),
              "git.localhost:" + daemons.gitPort(),
              "localhost:" + daemons.sqlPort())) {
        command.with("--network", grant);
      }

      CommandResult result = command.with("--", "sh", "-ec", script).succeed();

      assertThat(result.stdout()).isEqualTo("open\ncloned\n42\nno second server\nno other name\n");
      assertThat(result.stderr())
          .contains("aegis: refused other.example.org", "--network other.example.org:443");
      here.command("curl", "-sk", "--noproxy", "*", "https://127.0.0.1:" + second.port() + "/open")
          .run()
          .assertPrinted("open");
    }
  }
}
