package aegis.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import aegis.cli.relay.StandardOutput;
import aegis.cli.terminal.EscapingOutputStream;
import aegis.mcp.importing.ImportedConfig;
import aegis.mcp.importing.LocalFiles;
import java.io.IOException;
import java.nio.file.Path;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

/** Converts a client's list of MCP servers. */
@Command(
    name = "import",
    description = "Turn a client's list of MCP servers into an Aegis config, on stdout.",
    footer =
        "%nIt runs nothing, and copies no secret. To use it: aegis import .mcp.json > aegis.yaml")
final class ImportCommand extends Subcommand {
  @Parameters(
      paramLabel = "FILE",
      description = "The client's settings, such as .mcp.json, opencode.json or config.toml.")
  private Path file = Path.of("");

  @Override
  int execute() throws IOException {
    ImportedConfig imported = ImportedConfig.of(file, LocalFiles.current());
    try {
      new EscapingOutputStream(StandardOutput.out()).write(imported.yaml().getBytes(UTF_8));
    } catch (IOException e) {
      return StandardOutput.describeFailure("stdout", e)
          .map(message -> failed(message, e))
          .orElse(0);
    }
    imported.notes().forEach(Subcommand::say);
    return 0;
  }
}
