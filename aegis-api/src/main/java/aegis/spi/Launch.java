package aegis.spi;

import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** What to start in a prepared sandbox. No string in it holds a NUL. */
public final class Launch {
  private final List<String> command;
  private final Map<String, String> environment;

  private Launch(List<String> command, Map<String, String> environment) {
    this.command = List.copyOf(command);
    this.environment = Collections.unmodifiableMap(new TreeMap<>(environment));
  }

  /** Returns a launch of this command with exactly these variables. */
  public static Launch of(List<String> command, Map<String, String> environment) {
    return new Launch(command, environment);
  }

  /**
   * Returns the program and its arguments, for no shell to see. A program without a slash is looked
   * up on the {@code PATH} of {@link #environment}, inside the sandbox.
   */
  public List<String> command() {
    return command;
  }

  /**
   * Returns the tool's whole environment. Values may be secret: keep them off command lines. A rung
   * that gives the tool another home than {@link SandboxSpec#home} sets {@code HOME} to match.
   */
  public Map<String, String> environment() {
    return environment;
  }
}
