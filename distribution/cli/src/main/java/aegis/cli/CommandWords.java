package aegis.cli;

import aegis.host.config.Tool;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Parameters;

/** The command at the end of {@code run} and {@code learn}. */
final class CommandWords {
  @Parameters(
      arity = "1..*",
      paramLabel = "COMMAND",
      description = "The program and its arguments. No shell sees them.")
  private List<String> words = new ArrayList<>();

  /** Starts a tool that is named after the program. */
  Tool.Builder builder() {
    return Tool.builder(ToolFlags.nameOf(words.get(0))).command(words);
  }
}
