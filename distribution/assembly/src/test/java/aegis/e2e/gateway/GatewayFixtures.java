package aegis.e2e.gateway;

import aegis.e2e.fixture.Live;
import aegis.e2e.fixture.Npm;
import aegis.e2e.fixture.TestCommand;
import aegis.e2e.fixture.User;
import aegis.e2e.fixture.UserWorkspace;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/** Sets up the gateway, and the Node clients and servers that the tests connect to it. */
final class GatewayFixtures {
  private GatewayFixtures() {}

  /** Returns a workspace with no pins, of the user with the least privilege. */
  static UserWorkspace workspace() throws IOException {
    return UserWorkspace.of(User.leastPrivileged()).require("process").withOwnState();
  }

  /**
   * Returns {@code aegis serve}, without the optimizing compiler, which only slows a short test.
   */
  static TestCommand serve(UserWorkspace here) throws IOException {
    return here.aegis("serve").env("AEGIS_JAVA_OPTS", "-XX:TieredStopAtLevel=1");
  }

  /** Returns {@code aegis serve} with a heap of 256 MiB. It exits if that ever runs out. */
  static TestCommand serveInSmallHeap(UserWorkspace here) throws IOException {
    return here.aegis("serve")
        .env("AEGIS_JAVA_OPTS", "-XX:TieredStopAtLevel=1 -Xmx256m -XX:+ExitOnOutOfMemoryError");
  }

  static String node() throws IOException {
    return Live.program("node").toRealPath().toString();
  }

  static Path script(String name) throws IOException {
    return Npm.install("mcp").resolve("gateway/" + name + ".mjs");
  }

  /** Writes {@code aegis.yaml}, with the commands and paths that {@link #expand} knows. */
  static void configure(UserWorkspace here, String yaml) throws IOException {
    here.write("aegis.yaml", expand(yaml));
  }

  /** Replaces {@code $NPM} by the folder of all peers, and a server's name by its command. */
  static String expand(String yaml) throws IOException {
    Path npm = Npm.install("mcp");
    String text = yaml.replace("$NPM", npm.toString());
    for (String name : List.of("puppet", "fixture")) {
      text = text.replace("$" + name, node() + ", " + script(name));
    }
    for (String name : List.of("filesystem", "memory", "everything")) {
      text =
          text.replace(
              "$" + name,
              "%s, %s/node_modules/@modelcontextprotocol/server-%s/dist/index.js"
                  .formatted(node(), npm, name));
    }
    return text;
  }
}
