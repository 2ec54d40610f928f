package aegis.cli;

import aegis.api.Limit;
import aegis.api.Limits;
import aegis.cli.grants.AutoRunFiles;
import aegis.cli.grants.Quoting;
import aegis.daemon.control.RevokedTools;
import aegis.host.Aegis;
import aegis.host.ToolReport;
import aegis.host.config.Config;
import aegis.host.config.Secret;
import aegis.host.config.Tool;
import aegis.host.config.User;
import aegis.host.config.WorkspaceSettings;
import aegis.mcp.GatewayCheck;
import aegis.spi.FileGrant;
import aegis.spi.RungDescriptor;
import aegis.spi.StoredImage;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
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
    Config read = config.read();
    List<Tool> tools = read.tools();
    int status = 0;
    try (Aegis aegis =
        tools.stream().anyMatch(tool -> tool.gateway().url().isPresent())
            ? Installation.gatewayHost()
            : Installation.host()) {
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
      RevokedTools revoked = new RevokedTools(aegis.state());
      for (Tool tool : tools) {
        GatewayCheck.warnings(aegis, config.file(), tool).forEach(text -> say("warning: " + text));
        revoked.reason(tool.name()).ifPresent(reason -> say("warning: " + tool + " " + reason));
      }
      read.users().ifPresent(users -> checkUsers(aegis, users, tools));
    }
    return status;
  }

  private void checkUsers(Aegis aegis, List<User> users, List<Tool> tools) {
    System.out.printf("%nUsers:%n");
    Table table = new Table();
    for (User user : users) {
      List<String> own = tools.stream().map(Tool::name).filter(user::mayUse).toList();
      table.add(
          user.name(),
          user.hasLabelPerSession() ? "a label for each session" : "a lasting label",
          own.isEmpty() ? "(no tool)" : String.join(", ", own));
    }
    table.print("  ");
    GatewayCheck.requireTokens(aegis, config.file(), users);
  }

  private static Table addPolicy(Table table, Tool tool) {
    tool.gateway()
        .patterns()
        .forEach(
            (key, patterns) ->
                table.addList(key, patterns.isEmpty() ? List.of("(no tool)") : patterns));
    if (tool.gateway().patterns().containsKey("approve")) {
      table.add(
          "approval",
          "within " + Limits.unset().withTime(tool.gateway().approvalTime()).describe(Limit.TIME));
    }
    return table;
  }

  private static void print(ToolReport report) {
    Tool tool = report.tool();
    RungDescriptor rung = report.rung().orElseThrow().descriptor();
    WorkspaceSettings workspace = tool.workspace();
    // Only the names: values may be secret.
    Set<String> variables = new TreeSet<>(tool.variables().keySet());
    variables.addAll(tool.hostVariables().keySet());
    System.out.println(tool.name());
    // An address's query may hold a key.
    Optional<String> url =
        tool.gateway().url().map(address -> address.toString().replaceFirst("\\?.*", "?..."));
    Table table =
        new Table()
            .add("rung", rung.name() + " (" + rung.provenance() + ")")
            .addList("image", tool.image().stream().toList())
            .addList("digest", report.image().map(StoredImage::digest).stream().toList())
            .add(
                workspace.isWorkspace()
                    ? "workspace"
                    : url.isPresent() ? "url" : tool.isMcp() ? "mcp" : "command",
                workspace.isWorkspace()
                    ? "true"
                    : url.orElseGet(
                        () ->
                            report.command().stream()
                                .map(Quoting::forShell)
                                .collect(Collectors.joining(" "))));
    addPolicy(table, tool)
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
        .addList(url.isPresent() ? "headers" : "env", variables)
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
    String rules =
        Stream.concat(secret.methods().stream(), secret.paths().stream())
            .collect(Collectors.joining(" "));
    return secret.name()
        + " for "
        + String.join(", ", secret.hosts())
        + (rules.isEmpty() ? "" : ", only " + rules)
        + budget;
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
