package aegis.e2e.gateway;

import static aegis.e2e.fixture.RunningCommand.eventually;

import aegis.e2e.fixture.UserWorkspace;
import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.io.UncheckedIOException;

/** The operator's commands, for the gateways of one state folder. */
record Operator(UserWorkspace here) {
  JsonNode ps() {
    try {
      return here.aegis("ps", "--json").succeed().json();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Waits until a call waits for approval, and returns it with its arguments. */
  JsonNode awaitApproval() throws IOException {
    eventually("a call waits", () -> !ps().path("approvals").isEmpty());
    return here.aegis("approvals", "list", "--json").succeed().json().at("/approvals/0");
  }

  void decide(String action, JsonNode approval) throws IOException {
    here.aegis("approvals", action, approval.path("id").asText()).succeed();
  }

  String audit() throws IOException {
    return here.aegis("audit").succeed().stdout();
  }

  /** Tells whether a process runs a program whose command line has this ending. */
  static boolean runs(HttpMcpServer gateway, String ending) {
    return gateway
        .started
        .process()
        .descendants()
        .anyMatch(one -> one.info().commandLine().orElse("").endsWith(ending));
  }
}
