package aegis.cli;

import aegis.cli.terminal.EscapingPrintStream;
import java.util.List;
import java.util.Optional;

/**
 * The entry point of {@code bin/aegis}. For {@code run} and {@code call}, it loads the host while
 * the command line is being parsed, so that the tool starts sooner.
 */
public final class Start {
  private Start() {}

  /** Runs the command, and exits with its status. */
  public static void main(String[] arguments) {
    prepare(List.of(arguments));
    Optional<ToolCommand> command = QuickParser.parse(List.of(arguments));
    if (command.isPresent()) {
      System.exit(command.get().call());
    }
    Main.main(arguments);
  }

  /** Does what must come before any command. */
  static void prepare(List<String> arguments) {
    // This covers the log and a plugin's output too. A tool's own does not pass through these.
    System.setOut(new EscapingPrintStream(System.out));
    System.setErr(new EscapingPrintStream(System.err));
    String command = arguments.isEmpty() ? "" : arguments.get(0);
    if (command.equals("run") || command.equals("call")) {
      Installation.preloadHost();
    }
    // Without these, picocli loads converters that no option needs, and searches for Groovy.
    System.setProperty("picocli.converters.excludes", "java\\.(sql|time)\\..*");
    System.setProperty("picocli.disable.closures", "true");
  }
}
