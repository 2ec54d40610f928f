package aegis.cli;

import aegis.host.Aegis;
import aegis.mcp.PinReview;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** Shows and approves changes to an MCP server's tool definitions. */
@Command(
    name = "pins",
    description = "Show how a server's tools differ from what was pinned, and accept them.",
    customSynopsis = "aegis pins (show | approve) TOOL [--config FILE]",
    footer = "%nshow changes nothing, and exits with 1 if there is a difference.")
final class PinsCommand extends Subcommand {
  @Mixin private ConfigOption config = new ConfigOption();

  @Parameters(index = "0", paramLabel = "ACTION", description = "show or approve.")
  private String action = "";

  @Parameters(index = "1", paramLabel = "TOOL", description = "The server's name in the config.")
  private String tool = "";

  @Override
  int execute() {
    if (!List.of("show", "approve").contains(action)) {
      return misused("pins has no action \"" + action + "\". Choose show or approve");
    }
    try (Aegis host = Installation.gatewayHost()) {
      PinReview review = PinReview.of(host, config.file(), tool, Subcommand::say);
      review.changes().forEach(System.out::println);
      if (review.changes().isEmpty()) {
        System.out.println("The tools of \"" + tool + "\" are as pinned.");
      }
      if (action.equals("show")) {
        return review.changes().isEmpty() ? 0 : 1;
      }
      review.approve();
      if (!review.changes().isEmpty()) {
        System.out.println("Approved.");
      }
      return 0;
    }
  }
}
