package aegis.cli;

import aegis.cli.terminal.ControlCodes;
import aegis.daemon.control.ControlClient;
import aegis.host.Aegis;
import aegis.host.config.ConfigException;
import aegis.mcp.GatewayControl;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Drops a tag from a conversation's label. */
@Command(
    name = "declassify",
    description = "Drop a tag from a conversation's label, which lets its data leave.")
final class DeclassifyCommand extends ControlCommand {
  @Parameters(
      index = "0",
      paramLabel = "CONVERSATION",
      description = "Its name, as aegis ps shows it.")
  private String conversation = "";

  @Parameters(index = "1", paramLabel = "TAG", description = "A secrecy tag or a taint.")
  private String tag = "";

  @Option(
      names = "--pid",
      paramLabel = "PID",
      description = "The gateway, if several have a conversation of that name.")
  private @Nullable Long pid;

  @Override
  int execute() throws IOException, InterruptedException {
    List<JsonNode> named =
        ask(ControlClient.request("status")).items("conversations").stream()
            .filter(each -> each.path("name").asText().equals(conversation))
            .filter(each -> pid == null || pid == each.path("pid").asLong())
            .toList();
    ObjectNode request =
        ControlClient.request("declassify").put("conversation", conversation).put("tag", tag);
    // Every gateway shares a user's lasting label. Other conversations only happen to share a name.
    if (named.stream().anyMatch(each -> !each.path("lasting").asBoolean())) {
      if (named.size() > 1) {
        throw new ConfigException(
            "%d gateways have a conversation \"%s\". Choose one with --pid; see: aegis ps"
                .formatted(named.size(), conversation));
      }
      request.put("pid", named.get(0).path("pid").asLong());
    }
    boolean dropped = named.isEmpty() ? pid == null && declassifyStored() : ask(request).found();
    if (dropped) {
      System.out.println(
          "Dropped "
              + ControlCodes.escape(tag)
              + " from "
              + ControlCodes.escape(conversation)
              + ".");
    } else if (status() == 0) {
      throw new ConfigException(whyNot(named));
    }
    return status();
  }

  private String whyNot(List<JsonNode> named) {
    if (named.isEmpty()) {
      return "no conversation \"%s\" holds the tag %s. To see their names: aegis ps"
          .formatted(conversation, tag);
    }
    return conversation.startsWith("workspace ")
        ? "a workspace's label stays with its files. Apply its changes, or make a new workspace"
        : "\"%s\" does not hold the tag %s. Its label is %s"
            .formatted(conversation, tag, label(named.get(0)));
  }

  private boolean declassifyStored() {
    try (Aegis host = Installation.host()) {
      return GatewayControl.declassifyStored(host, conversation, tag);
    }
  }
}
