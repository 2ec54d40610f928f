package aegis.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import java.util.Set;
import picocli.AutoComplete;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

/** Prints a script that completes the command line. */
@Command(
    name = "completion",
    description = "Print the completion script for bash and zsh.",
    footer = "%nTo use it: source <(aegis completion)")
final class CompletionCommand extends Subcommand {
  @Parameters(
      arity = "0..1",
      paramLabel = "SHELL",
      description = "bash or zsh; one script serves both.")
  private String shell = "bash";

  @Override
  int execute() {
    if (!Set.of("bash", "zsh").contains(shell)) {
      return misused("there is no completion for \"" + shell + "\". Choose bash or zsh");
    }
    System.out.writeBytes(AutoComplete.bash("aegis", Main.parser(List.of())).getBytes(UTF_8));
    return 0;
  }
}
