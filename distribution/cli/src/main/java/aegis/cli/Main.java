package aegis.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import aegis.cli.terminal.EscapingPrintStream;
import aegis.host.Aegis;
import java.io.PrintWriter;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.IVersionProvider;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.UnmatchedArgumentException;

/** Reads the command line, and hands it to one subcommand. */
@Command(
    name = "aegis",
    description = "Runs untrusted tools confined: they get what is granted, and nothing else.",
    synopsisSubcommandLabel = "COMMAND",
    footer = {
      "",
      "Start with: aegis demo",
      "Then try:   aegis run --read . -- ls",
      "Each command has its own --help."
    })
public final class Main implements IVersionProvider {
  private static final Map<String, Class<? extends Subcommand>> COMMANDS = new LinkedHashMap<>();

  static {
    COMMANDS.put("run", RunCommand.class);
    COMMANDS.put("learn", LearnCommand.class);
    COMMANDS.put("workspace", WorkspaceCommand.class);
    COMMANDS.put("image", ImageCommand.class);
    COMMANDS.put("call", CallCommand.class);
    COMMANDS.put("check", CheckCommand.class);
    COMMANDS.put("serve", ServeCommand.class);
    COMMANDS.put("import", ImportCommand.class);
    COMMANDS.put("pins", PinsCommand.class);
    COMMANDS.put("ps", PsCommand.class);
    COMMANDS.put("approvals", ApprovalsCommand.class);
    COMMANDS.put("revoke", RevokeCommand.class);
    COMMANDS.put("declassify", DeclassifyCommand.class);
    COMMANDS.put("audit", AuditCommand.class);
    COMMANDS.put("daemon", DaemonCommand.class);
    COMMANDS.put("doctor", DoctorCommand.class);
    COMMANDS.put("demo", DemoCommand.class);
    COMMANDS.put("conform", ConformCommand.class);
    COMMANDS.put("bundle", BundleCommand.class);
    COMMANDS.put("completion", CompletionCommand.class);
  }

  private Main() {}

  /** Runs the command, and exits with its status. */
  public static void main(String[] arguments) {
    System.exit(parser(List.of(arguments)).execute(arguments));
  }

  /**
   * Returns a parser for these arguments. If they name a subcommand, only that one is registered,
   * because registering all of them slows the start.
   */
  static CommandLine parser(List<String> arguments) {
    Main main = new Main();
    CommandLine parser = new CommandLine(main);
    CommandSpec spec = parser.getCommandSpec().versionProvider(main);
    spec.addOption(
        OptionSpec.builder("-V", "--version")
            .versionHelp(true)
            .description("Show the version.")
            .build());
    addHelp(spec);
    String first = arguments.isEmpty() ? "" : arguments.get(0);
    COMMANDS.forEach(
        (name, type) -> {
          if (name.equals(first) || !COMMANDS.containsKey(first)) {
            CommandLine subcommand = new CommandLine(type);
            addHelp(subcommand.getCommandSpec());
            subcommand
                .getSubcommands()
                .values()
                .forEach(action -> addHelp(action.getCommandSpec()));
            // Every argument from the program's name on belongs to the tool.
            subcommand.setStopAtPositional(type == RunCommand.class || type == LearnCommand.class);
            parser.addSubcommand(name, subcommand);
          }
        });
    if (!COMMANDS.containsKey(first)) {
      parser.addSubcommand(new CommandLine.HelpCommand());
    }
    // Only the help and the version go to this writer.
    return parser
        .setOut(new PrintWriter(EscapingPrintStream.unwrap(System.out), true, UTF_8))
        .setExpandAtFiles(false)
        .setParameterExceptionHandler((error, unused) -> misused(error));
  }

  private static void addHelp(CommandSpec spec) {
    spec.usageMessage()
        .sortOptions(false)
        .abbreviateSynopsis(true)
        .width(100)
        .longOptionsMaxWidth(24);
    spec.addOption(
        OptionSpec.builder("-h", "--help").usageHelp(true).description("Show this help.").build());
  }

  private static int misused(ParameterException error) {
    CommandLine parser = error.getCommandLine();
    if (parser.getParent() == null && parser.getParseResult().originalArgs().isEmpty()) {
      parser.usage(EscapingPrintStream.unwrap(System.err));
      return Subcommand.MISUSED;
    }
    List<String> suggestions =
        error instanceof UnmatchedArgumentException unknown ? unknown.getSuggestions() : List.of();
    String text =
        "%s. %sSee: %s --help"
            .formatted(
                error.getMessage(),
                suggestions.isEmpty()
                    ? ""
                    : "Did you mean " + String.join(" or ", suggestions) + "? ",
                parser.getCommandSpec().qualifiedName());
    if (parser.getCommand() instanceof Subcommand subcommand) {
      return subcommand.misused(text);
    }
    Subcommand.say(text);
    return Subcommand.MISUSED;
  }

  @Override
  public String[] getVersion() {
    return new String[] {"aegis " + Aegis.version()};
  }
}
