package aegis.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import aegis.cli.relay.StandardOutput;
import aegis.cli.terminal.ControlCodes;
import aegis.host.config.ConfigException;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import java.io.IOException;
import java.time.Instant;
import java.util.StringJoiner;
import java.util.concurrent.Callable;

/**
 * The base of all subcommands. It sets up logging, and turns errors into messages and exit
 * statuses.
 */
abstract class Subcommand implements Callable<Integer> {
  static final int MISUSED = 2;

  private static volatile boolean jsonLog;

  /** From now on, {@link #say} prints each message as one line of JSON. */
  static void logAsJson() {
    jsonLog = true;
  }

  /**
   * Prints a message from Aegis to stderr. A continuation line gets a prefix, so that it cannot be
   * mistaken for another message or a table row. Any other line break is escaped.
   */
  static void say(String text) {
    if (jsonLog) {
      String line =
          JsonNodeFactory.instance
              .objectNode()
              .put("time", Instant.now().toString())
              .put("message", text)
              .toString();
      System.err.writeBytes((ControlCodes.escape(line) + "\n").getBytes(UTF_8));
      return;
    }
    System.err.writeBytes(message(StandardOutput.lineStart(), text));
  }

  /** Returns what {@link #say} prints, after this start. */
  static byte[] message(String lineStart, String text) {
    StringJoiner message = new StringJoiner("\n  | ", lineStart + "aegis: ", "\n");
    for (String line : text.split("\n(?:  (?:\\| )?|aegis: )", -1)) {
      message.add(ControlCodes.escape(line));
    }
    return message.toString().getBytes(UTF_8);
  }

  /** Does the work, and returns the exit status. */
  abstract int execute() throws IOException, InterruptedException;

  /** Reports that the work could not be done, and returns the exit status. */
  int failed(String message, Throwable cause) {
    say(message);
    return 1;
  }

  /** Reports a malformed command line, and returns the exit status. */
  int misused(String message) {
    say(message);
    return MISUSED;
  }

  @Override
  public final Integer call() {
    try {
      Logging.configure();
      ArgumentEncoding.requireArguments();
      return execute();
    } catch (IOException
        | InterruptedException
        | RuntimeException
        | LinkageError
        | OutOfMemoryError e) {
      return failed(describe(e), e);
    }
  }

  /** Returns the message for a failure, and logs the stack trace of an unexpected one. */
  static String describe(Throwable failure) {
    if (failure instanceof ConfigException) {
      return String.valueOf(failure.getMessage());
    }
    if (failure instanceof OutOfMemoryError) {
      return "Aegis ran out of memory. Give it more: AEGIS_JAVA_OPTS=-Xmx1g";
    }
    Logging.trace(failure);
    return "failed unexpectedly: " + failure + ". For the details, set AEGIS_LOG=debug";
  }
}
