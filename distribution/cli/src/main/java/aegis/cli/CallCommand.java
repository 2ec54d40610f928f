package aegis.cli;

import aegis.api.Request;
import aegis.host.config.Config;
import aegis.host.config.Tool;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Runs a tool that is defined in the config. */
@Command(
    name = "call",
    description = "Run a configured tool confined, streaming its input and output.",
    footer = ToolCommand.HELP_FOOTER)
final class CallCommand extends ToolCommand {
  @Parameters(paramLabel = "TOOL", description = "The tool's key in the config.")
  private String name = "";

  @Option(
      names = "--arg",
      paramLabel = "NAME=VALUE",
      description = "Give one of the tool's parameters a value. Repeatable.")
  private List<String> arguments = new ArrayList<>();

  @Mixin private ConfigOption config = new ConfigOption();

  void setName(String tool) {
    name = tool;
  }

  @Override
  boolean set(String flag, String value) {
    switch (flag) {
      case "--arg" -> arguments.add(value);
      case "--config" -> config.set(value);
      default -> {
        return false;
      }
    }
    return true;
  }

  @Override
  Tool tool(Path directory) {
    return Config.read(directory.resolve(config.file())).tool(name);
  }

  @Override
  Optional<Path> config() {
    return Optional.of(config.file());
  }

  @Override
  Request request() {
    Request request = Request.empty();
    for (Map.Entry<String, String> argument : Assignment.parseAll("--arg", arguments).entrySet()) {
      request = request.withArgument(argument.getKey(), argument.getValue());
    }
    return request;
  }

  @Override
  boolean usesDefaultLimits() {
    return true;
  }
}
