package aegis.cli;

import aegis.daemon.control.RunningHosts;
import aegis.host.Aegis;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The base of the commands that act on every running gateway and daemon of the state folder. */
abstract class ControlCommand extends Subcommand {
  private final Set<String> failures = new HashSet<>();

  /** Asks all hosts, and reports those that fail. */
  final RunningHosts ask(ObjectNode request) throws IOException, InterruptedException {
    RunningHosts hosts = RunningHosts.ask(Aegis.builder().privateFolder(), request);
    hosts.failures().stream().filter(failures::add).forEach(Subcommand::say);
    return hosts;
  }

  /** Returns the exit status of a command that has done its work: 1 if any host failed. */
  final int status() {
    return failures.isEmpty() ? 0 : 1;
  }

  static String noHost() {
    return "no gateway runs as this user with the state folder " + Aegis.builder().state();
  }

  /** Describes the label of a conversation or an approval. */
  static String label(JsonNode item) {
    String text =
        Stream.of("secrecy", "taints")
            .filter(kind -> !item.path("label").path(kind).isEmpty())
            .map(
                kind ->
                    item.path("label")
                        .path(kind)
                        .valueStream()
                        .map(JsonNode::asText)
                        .collect(Collectors.joining(", ", kind + ": ", "")))
            .collect(Collectors.joining("; "));
    return text.isEmpty() ? "(no tags)" : text;
  }

  static void printJson(Map<String, List<JsonNode>> lists) {
    JsonPrinter.print(
        out -> {
          for (Map.Entry<String, List<JsonNode>> list : lists.entrySet()) {
            out.writeArrayFieldStart(list.getKey());
            for (JsonNode item : list.getValue()) {
              out.writeRawValue(item.toString());
            }
            out.writeEndArray();
          }
        });
  }
}
