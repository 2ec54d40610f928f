package aegis.cli;

import aegis.daemon.control.ControlClient;
import aegis.daemon.control.RunningHosts;
import aegis.host.config.ConfigException;
import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Shows and decides the calls that wait for the operator. */
@Command(
    name = "approvals",
    description = "Show the calls that wait for approval, and allow or deny one.",
    customSynopsis = "aegis approvals (list [--json] | allow ID | deny ID)")
final class ApprovalsCommand extends ControlCommand {
  @Parameters(
      index = "0",
      arity = "0..1",
      paramLabel = "ACTION",
      description = "list, allow or deny.")
  private String action = "list";

  @Parameters(
      index = "1",
      arity = "0..1",
      paramLabel = "ID",
      description = "The call, as list shows it.")
  private String id = "";

  @Option(names = "--json", description = "With list: print one JSON object.")
  private boolean json;

  @Override
  int execute() throws IOException, InterruptedException {
    return switch (action) {
      case "list" -> id.isEmpty() ? list() : misused("approvals list takes no ID");
      case "allow", "deny" ->
          id.isEmpty()
              ? misused(
                  "name the call, as in aegis approvals "
                      + action
                      + " ID. See: aegis approvals list")
              : decide(action.equals("allow"));
      default ->
          misused("approvals has no action \"" + action + "\". Choose from: list, allow, deny");
    };
  }

  private int list() throws IOException, InterruptedException {
    RunningHosts hosts = ask(ControlClient.request("approvals"));
    List<JsonNode> waiting = hosts.items("approvals");
    if (json) {
      printJson(Map.of("approvals", waiting));
      return status();
    }
    if (waiting.isEmpty()) {
      say(hosts.isEmpty() ? noHost() : "no call waits for approval");
    }
    for (JsonNode call : waiting) {
      System.out.println(call.path("id").asText());
      new Table()
          .add("call", call.path("name").asText())
          .add("conversation", call.path("conversation").asText())
          .add("label", label(call))
          .add("denied in", call.path("secondsLeft").asText() + "s")
          .add("arguments", call.path("arguments").toString())
          .addList(
              "other params",
              Stream.of(call.path("otherParams")).filter(others -> !others.isEmpty()).toList())
          .print("  ");
    }
    return status();
  }

  private int decide(boolean allow) throws IOException, InterruptedException {
    if (ask(ControlClient.request("decide").put("id", id).put("allow", allow)).found()) {
      System.out.println(allow ? "Allowed." : "Denied.");
    } else if (status() == 0) {
      throw new ConfigException(
          "no call waits as \""
              + id
              + "\". It may have been decided, cancelled or timed out. See: aegis approvals list");
    }
    return status();
  }
}
