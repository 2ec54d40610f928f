package aegis.cli;

import aegis.api.Limit;
import aegis.api.Limits;
import aegis.cli.grants.AutoRunFiles;
import aegis.cli.grants.Quoting;
import aegis.host.Aegis;
import aegis.host.ToolReport;
import aegis.host.config.Secret;
import aegis.host.config.Tool;
import aegis.host.config.WorkspaceSettings;
import aegis.spi.FileGrant;
import aegis.spi.RungDescriptor;
import aegis.spi.StoredImage;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** Shows what each configured tool would be granted, and runs none. */
@Command(
    name = "check",
    description =
        "Validate the config, and print each tool's rung, its authority and what can flow where.",
    footer = "%nExit status: 0 if every tool can run here as configured, and otherwise 1.")
final class CheckCommand extends Subcommand {
  /** The default limits of a command in a workspace's shell. */
  private static final Limits STEP =
      Limits.unset().withTime(Duration.ofMinutes(10)).without(Limit.OUTPUT);

  @Mixin private ConfigOption config = new ConfigOption();

  @Override
  int execute() {
    List<Tool> tools = config.read().tools();
    int status = 0;
    try (Aegis aegis = Installation.host()) {
      List<ToolReport> reports = aegis.check(tools);
      for (ToolReport report : reports) {
        if (report.problem().isPresent()) {
          say(String.valueOf(report.problem().get().getMessage()));
          status = 1;
        } else {
          print(report);
        }
      }
      List<ToolReport> usable =
          reports.stream().filter(report -> report.problem().isEmpty()).toList();
      FlowReport.print(usable);
      AutoRunFiles.warnings(usable).forEach(text -> say("warning: " + text));
    }
    return status;
  }

  private static void print(ToolReport report) {
    Tool tool = report.tool();
    RungDescriptor rung = report.rung().orElseThrow().descriptor();
    WorkspaceSettings workspace = tool.workspace();
    // Only the names: values may be secret.
    Set<String> variables = new TreeSet<>(tool.variables().keySet());
    variables.addAll(tool.hostVariables().keySet());
    System.out.println(tool.name());
    new Table()
        .add("rung", rung.name() + " (" + rung.provenance() + ")")
        .addList("image", tool.image().stream().toList())
        .addList("digest", report.image().map(StoredImage::digest).stream().toList())
        .add(
            workspace.isWorkspace() ? "workspace" : tool.isMcp() ? "mcp" : "command",
            workspace.isWorkspace()
                ? "true"
                : report.command().stream().map(Quoting::forShell).collect(Collectors.joining(" ")))
        .addList("parameters", tool.parameters().keySet())
        .addEach("read", paths(report, false))
        .addEach("write", paths(report, true))
        .addEach("stage", workspace.staged().stream().map(Path::normalize).toList())
        .addEach("hide", tool.hidden().stream().map(Path::normalize).toList())
        .addEach("home", tool.home().map(Path::normalize).stream().toList())
        .addEach(
            "cwd",
            tool.cwd().equals(tool.directory()) ? List.of() : List.of(tool.cwd().normalize()))
        .addList("allow-trace", tool.allowsTrace() ? List.of(true) : List.of())
        .addList("allow", tool.allowed())
        .addEach("network", tool.network())
        .addList("publish", workspace.published())
        .addList("tty", workspace.hasTerminal() ? List.of(true) : List.of())
        .addEach("secrets", tool.secrets().stream().map(CheckCommand::describe).toList())
        .addList("env", variables)
        .addList("limits", limits(report))
        .addList("secrecy", tool.label().secrecy())
        .addList("taints", tool.label().taints())
        .addList("cleared", tool.cleared())
        .addList("refuse-taints", tool.refusedTaints())
        .addList("warm", tool.warm().stream().boxed().toList())
        .addEach("note", report.notes())
        .print("  ");
  }

  private static List<String> limits(ToolReport report) {
    WorkspaceSettings workspace = report.tool().workspace();
    Limits limits =
        workspace.isWorkspace()
            ? report.tool().limits().or(STEP).or(report.limits())
            : report.limits();
    List<String> all = new ArrayList<>();
    Limit.all().forEach(limit -> all.add(limit + " " + limits.describe(limit)));
    if (workspace.keepsFiles()) {
      Limits none = Limits.unset();
      all.add(
          "disk "
              + (workspace.disk().isPresent()
                      ? none.withOutput(workspace.disk().getAsLong())
                      : none)
                  .describe(Limit.OUTPUT));
      all.add("idle " + workspace.idle().map(none::withTime).orElse(none).describe(Limit.TIME));
    }
    return all;
  }

  private static String describe(Secret secret) {
    String budget =
        secret.requests().isPresent() ? ", " + secret.requests().getAsLong() + " requests" : "";
    return secret.name() + " for " + String.join(", ", secret.hosts()) + budget;
  }

  private static List<String> paths(ToolReport report, boolean writable) {
    List<String> paths =
        report.files().stream()
            .filter(file -> !file.isSystem() && file.isWritable() == writable)
            .map(FileGrant::path)
            .filter(path -> !writable || !AutoRunFiles.isStaged(report, path))
            .toList();
    return paths.isEmpty() ? List.of("(none of your files)") : paths;
  }
}
