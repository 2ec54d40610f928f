package aegis.cli;

import aegis.daemon.control.ControlClient;
import aegis.daemon.control.RevokedTools;
import aegis.daemon.control.RunningHosts;
import aegis.host.Aegis;
import aegis.host.config.ConfigException;
import aegis.host.config.Tool;
import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Revokes a tool in every host of the state folder, or restores it. */
@Command(
    name = "revoke",
    description = "Revoke a tool now, and end its calls. It stays revoked until it is restored.")
final class RevokeCommand extends ControlCommand {
  @Parameters(paramLabel = "TOOL", description = "The tool's key in the config.")
  private String tool = "";

  @Option(names = "--restore", description = "Offer a revoked tool again.")
  private boolean restore;

  @Override
  int execute() throws IOException, InterruptedException {
    Tool.Builder unused = Tool.builder(tool);
    RevokedTools revoked = new RevokedTools(Aegis.builder().state());
    return restore ? restore(revoked) : revoke(revoked);
  }

  /** The hosts are told even if the revocation cannot be stored, and before it is audited. */
  private int revoke(RevokedTools revoked) throws IOException, InterruptedException {
    boolean wasRevoked = revoked.reason(tool).isPresent();
    int status = 0;
    try {
      revoked.add(tool);
    } catch (IOException e) {
      status =
          failed(
              "the revocation cannot be stored ("
                  + e
                  + "), so it lasts only until a restart. Check that disk",
              e);
    }
    RunningHosts hosts = ask(ControlClient.request("revoke").put("tool", tool));
    List<String> known = hosts.items("tools").stream().map(JsonNode::asText).distinct().toList();
    boolean isWorkspace =
        hosts.items("conversations").stream()
            .anyMatch(each -> each.path("name").asText().equals("workspace " + tool));
    if (!known.isEmpty() && !known.contains(tool) && !isWorkspace && !wasRevoked && status() == 0) {
      revoked.remove(tool);
      throw new ConfigException(
          "no running gateway has a tool \"%s\". Name one of their keys: %s"
              .formatted(tool, String.join(", ", known)));
    }
    System.out.println("Revoked " + tool + ". To restore it: aegis revoke --restore " + tool);
    record("revoke", "the tool is revoked, but that could not be audited: ");
    return Math.max(status, status());
  }

  private int restore(RevokedTools revoked) throws IOException, InterruptedException {
    boolean isStored = revoked.reason(tool).isPresent();
    if (isStored) {
      record("restore", "the tool stays revoked, since restoring it could not be audited: ");
      revoked.remove(tool);
    }
    if (!ask(ControlClient.request("restore").put("tool", tool)).found() && !isStored) {
      throw new ConfigException(
          "\"" + tool + "\" is not revoked. To see which tools are: aegis ps");
    }
    System.out.println("Restored " + tool + ".");
    return status();
  }

  private void record(String operation, String failure) {
    try (Aegis host = Installation.host()) {
      host.conversation().recordOperator(tool, operation);
    } catch (UncheckedIOException e) {
      throw new ConfigException(failure + e.getMessage(), e);
    }
  }
}
