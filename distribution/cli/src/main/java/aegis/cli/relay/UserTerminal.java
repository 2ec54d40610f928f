package aegis.cli.relay;

import static java.nio.charset.StandardCharsets.UTF_8;

import aegis.host.config.ConfigException;
import java.io.File;
import java.io.IOException;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The terminal on this process's stdin, in raw mode while a tool has a terminal of its own. A shell
 * holds the old modes, and puts them back when its input ends. So they come back even if this
 * process is killed.
 */
public final class UserTerminal implements AutoCloseable {
  /** A terminal's size. */
  public record Size(int rows, int columns) {}

  private static final Size DEFAULT_SIZE = new Size(24, 80);
  private static final File STDIN = new File("/proc/self/fd/0");

  /**
   * Its argument is the terminal, and its stdin a pipe from this process. Unless it is told that
   * the tool ended well, it also turns off what a full-screen program may have left on: the other
   * screen, a hidden cursor, reports of the mouse and of focus, and marked pastes.
   */
  private static final String KEEPER =
      """
      trap '' HUP INT QUIT TERM TSTP TTOU PIPE
      exec 3<>"$1" || exit
      saved=$(stty -g <&3) && stty raw -echo <&3 || exit
      echo raw
      read -r ended || printf '\\033[?1047l\\033[?25h\\033[?1000;1002;1003;1004;1006;2004l\\033[0m' >&3
      stty "$saved" <&3
      """;

  private final Process keeper;

  private UserTerminal(Process keeper) {
    this.keeper = keeper;
  }

  /** Returns nothing if stdin is not a terminal. */
  static Optional<UserTerminal> makeRaw() throws IOException {
    if (!StandardInput.isTerminal()) {
      return Optional.empty();
    }
    Process keeper =
        new ProcessBuilder("sh", "-c", KEEPER, "sh", device()).redirectErrorStream(true).start();
    String answer = keeper.inputReader(UTF_8).readLine();
    if (!"raw".equals(answer)) {
      throw new ConfigException(
          "the terminal cannot be set up (" + answer + "). Put stty on PATH, or leave out -t");
    }
    return Optional.of(new UserTerminal(keeper));
  }

  /**
   * After su, a user cannot open the terminal by its own name, but still by that of the controlling
   * one.
   */
  private static String device() throws IOException {
    return STDIN.canWrite() ? STDIN.getCanonicalPath() : "/dev/tty";
  }

  /** Returns the size, or the usual one if that is unknown. */
  public static Size size() {
    try {
      if (StandardInput.isTerminal()) {
        Process stty =
            new ProcessBuilder("stty", "size")
                .redirectInput(ProcessBuilder.Redirect.INHERIT)
                .start();
        Matcher size =
            Pattern.compile("([1-9]\\d*) ([1-9]\\d*)")
                .matcher(new String(stty.getInputStream().readAllBytes(), UTF_8));
        if (size.find()) {
          return new Size(Integer.parseInt(size.group(1)), Integer.parseInt(size.group(2)));
        }
      }
    } catch (IOException noStty) {
      // Setting the modes will say so.
    }
    return DEFAULT_SIZE;
  }

  /** Returns the value for the tool's {@code TERM}. */
  public static String type() {
    String type = System.getenv("TERM");
    return type != null && type.matches("[\\w.+-]{1,64}") ? type : "xterm";
  }

  /** Says that the tool has had its chance to tidy the screen. */
  void toolExited() {
    try {
      keeper.getOutputStream().write('\n');
    } catch (IOException gone) {
      // Then it can restore nothing either.
    }
  }

  /** Returns once the modes are back. */
  @Override
  public void close() throws IOException {
    try {
      keeper.getOutputStream().close();
    } finally {
      keeper.onExit().join();
    }
  }
}
