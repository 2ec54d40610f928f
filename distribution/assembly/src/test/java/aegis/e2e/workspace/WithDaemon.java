package aegis.e2e.workspace;

import aegis.e2e.fixture.CommandResult;
import aegis.e2e.fixture.OnEachRung;
import aegis.e2e.fixture.TestCommand;
import java.io.IOException;
import java.util.UUID;
import org.junit.jupiter.api.AfterEach;

/** Gives each test the commands on one workspace, and removes that afterwards. */
abstract class WithDaemon extends OnEachRung {
  /** The state folder, and so the daemon, is shared with other tests. */
  final String name = "w-" + UUID.randomUUID();

  /** Returns {@code aegis workspace ACTION NAME ARGUMENT...}. */
  final TestCommand workspace(String action, String... arguments) throws IOException {
    return here.aegis("workspace", action, name).with(arguments);
  }

  final CommandResult create(String... flags) throws IOException {
    return workspace("create", "--rung", rung).with(flags).succeed();
  }

  final TestCommand exec(String script) throws IOException {
    return workspace("exec", "--", "sh", "-c", script);
  }

  final String state() throws IOException {
    return here.aegis("workspace", "list", "--json")
        .succeed()
        .json()
        .path("workspaces")
        .valueStream()
        .filter(one -> one.path("name").asText().equals(name))
        .map(one -> one.path("state").asText())
        .findFirst()
        .orElse("absent");
  }

  @AfterEach
  final void removeWorkspace() throws IOException {
    workspace("remove").run();
  }
}
