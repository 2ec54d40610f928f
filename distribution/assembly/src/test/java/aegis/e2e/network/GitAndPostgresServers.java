package aegis.e2e.network;

import aegis.e2e.fixture.Live;
import aegis.e2e.fixture.RunningCommand;
import aegis.e2e.fixture.User;
import aegis.e2e.fixture.UserWorkspace;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;

/** A real git daemon and a real PostgreSQL, on loopback. */
record GitAndPostgresServers(int gitPort, int sqlPort, RunningCommand git, RunningCommand sql)
    implements AutoCloseable {
  /** Makes {@code repo.git}, with one commit, in the workspace. */
  static void makeRepository(UserWorkspace here) throws IOException {
    Live.program("git");
    here.shell(
            """
            set -e
            git init -q -b main source && echo cloned >source/note && git -C source add note
            git -C source -c user.name=Test -c user.email=test@example.com commit -q -m Note
            git clone -q --bare source repo.git && git -C repo.git update-server-info
            """)
        .succeed();
  }

  static GitAndPostgresServers start() throws IOException {
    UserWorkspace here = UserWorkspace.of(User.leastPrivileged());
    makeRepository(here);
    Live.program("psql");
    String programs =
        here.shell("ls -d /usr/lib/postgresql/*/bin | tail -1").run().stdout().strip();
    Live.require(!programs.isEmpty(), "postgresql is not installed; ./verify installs it");
    here.command(programs + "/initdb", "--no-sync", "--auth=trust", "--username=test", "data")
        .succeed();
    int gitPort = freePort();
    RunningCommand git =
        here.command(
                "git",
                "daemon",
                "--verbose",
                "--listen=127.0.0.1",
                "--port=" + gitPort,
                "--export-all",
                "--base-path=" + here.folder())
            .start();
    RunningCommand.eventually("git listens", () -> git.stderr().contains("Ready"));
    int sqlPort = freePort();
    RunningCommand sql =
        here.command(
                programs + "/postgres",
                "-D",
                "data",
                "-h",
                "127.0.0.1",
                "-k",
                "",
                "-p",
                "" + sqlPort,
                "--lc-messages=C")
            .start();
    RunningCommand.eventually("postgres listens", () -> sql.stderr().contains("ready to accept"));
    return new GitAndPostgresServers(gitPort, sqlPort, git, sql);
  }

  private static int freePort() throws IOException {
    try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      return socket.getLocalPort();
    }
  }

  @Override
  public void close() {
    git.close();
    // On SIGTERM, unlike SIGKILL, PostgreSQL removes its shared memory.
    sql.process().destroy();
    sql.await();
  }
}
