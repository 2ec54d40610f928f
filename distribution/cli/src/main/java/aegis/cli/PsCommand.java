package aegis.cli;

import aegis.daemon.control.ControlClient;
import aegis.daemon.control.RevokedTools;
import aegis.daemon.control.RunningHosts;
import aegis.host.Aegis;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Shows what the running hosts are doing. */
@Command(
    name = "ps",
    description = "Show the conversations, calls and approvals of the running gateways and daemon.")
final class PsCommand extends ControlCommand {
  @Option(names = "--json", description = "Print one JSON object.")
  private boolean json;

  @Override
  int execute() throws IOException, InterruptedException {
    RunningHosts hosts = ask(ControlClient.request("ps"));
    List<String> revoked = new RevokedTools(Aegis.builder().state()).names();
    if (json) {
      Map<String, List<JsonNode>> lists = new LinkedHashMap<>();
      Stream.of("conversations", "calls", "approvals")
          .forEach(name -> lists.put(name, hosts.items(name)));
      lists.put(
          "revoked", revoked.stream().<JsonNode>map(JsonNodeFactory.instance::textNode).toList());
      printJson(lists);
      return status();
    }
    if (hosts.isEmpty()) {
      say(noHost());
    } else {
      Table conversations = new Table().add("CONVERSATION", "USER", "PID", "SESSIONS", "LABEL");
      for (JsonNode each : hosts.items("conversations")) {
        String user = each.path("user").asText();
        conversations.add(
            each.path("name").asText(),
            user.isEmpty() ? "-" : user,
            each.path("pid").asText(),
            each.path("sessions").asText(),
            label(each));
      }
      conversations.print("");
    }
    print(
        hosts.items("calls"),
        new Table().add("CALL", "CONVERSATION", "TIME"),
        each ->
            List.of(
                each.path("name").asText(),
                each.path("conversation").asText(),
                each.path("millis").asLong() / 1000 + "s"));
    print(
        hosts.items("approvals"),
        new Table().add("APPROVAL", "CALL", "CONVERSATION"),
        each ->
            Stream.of("id", "name", "conversation")
                .map(field -> each.path(field).asText())
                .toList());
    print(revoked, new Table().add("REVOKED"), List::of);
    return status();
  }

  private static <T> void print(List<T> items, Table table, Function<T, List<String>> row) {
    if (!items.isEmpty()) {
      items.forEach(item -> table.add(row.apply(item).toArray(String[]::new)));
      System.out.println();
      table.print("");
    }
  }
}
