package aegis.cli;

import picocli.CommandLine.Option;

/** The flags that ask for a terminal. */
final class TerminalFlags {
  @Option(
      names = {"-t", "--tty"},
      description = "Give the command a terminal of its own. Ctrl-] three times ends it.")
  private boolean isAsked;

  /** Stdin is always passed on. This only lets people type {@code -it}. */
  @SuppressWarnings("UnusedVariable")
  @Option(names = "-i", hidden = true)
  private boolean isInteractive;

  boolean isAsked() {
    return isAsked;
  }
}
