package aegis.cli;

import aegis.host.RungReport;
import aegis.host.config.Tool;
import aegis.spi.Feature;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** Runs a tool that is defined by the command line's flags. */
@Command(
    name = "run",
    description = "Run one command confined, streaming its input and output. Reads no config.",
    customSynopsis = "aegis run [OPTIONS] -- COMMAND [ARGUMENT...]",
    footer = {
      "%nAny limit may be \"none\". Example:",
      "  aegis run --read src --write out --time 30s -- gcc -o out/main src/main.c",
      ToolCommand.HELP_FOOTER
    })
final class RunCommand extends ToolCommand {
  @Mixin private ToolFlags flags = new ToolFlags();
  @Mixin private WorkspaceFlags workspaceFlags = new WorkspaceFlags();
  @Mixin private TerminalFlags terminal = new TerminalFlags();
  @Mixin private CommandWords command = new CommandWords();

  @Override
  boolean set(String flag, String value) {
    return flags.set(flag, value);
  }

  void setWords(List<String> words) {
    command.set(words);
  }

  @Override
  Tool tool(Path directory) {
    Tool.Builder tool =
        workspaceFlags.addTo(flags.addTo(command.builder(flags.image()).directory(directory)));
    return (terminal.isAsked() ? tool.tty() : tool).build();
  }

  @Override
  Optional<String> adviceAfterFailure(RungReport rung) {
    return Optional.of(
            "to see whether it lacks a grant, repeat the command with \"aegis learn\" for \"aegis"
                + " run\"")
        .filter(advice -> rung.features().contains(Feature.ACCESS_REPORTS));
  }
}
