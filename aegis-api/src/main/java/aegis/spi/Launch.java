package aegis.spi;

import static java.util.Objects.requireNonNull;

import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** What to start in a prepared sandbox. No string in it holds a NUL. */
public final class Launch {
  private static final SandboxListener NO_LISTENER = new SandboxListener() {};

  private final List<String> command;
  private final Map<String, String> environment;
  private final Network network;
  private final Map<String, byte[]> homeFiles;
  private final SandboxListener listener;
  private final boolean joinsOutput;

  private Launch(
      List<String> command,
      Map<String, String> environment,
      Network network,
      Map<String, byte[]> homeFiles,
      SandboxListener listener,
      boolean joinsOutput) {
    this.command = List.copyOf(command);
    this.environment = Collections.unmodifiableMap(new TreeMap<>(environment));
    this.network = requireNonNull(network);
    this.homeFiles = homeFiles;
    this.listener = requireNonNull(listener);
    this.joinsOutput = joinsOutput;
  }

  /** Returns a launch of this command with exactly these variables, and no network. */
  public static Launch of(List<String> command, Map<String, String> environment) {
    return new Launch(command, environment, Network.none(), Map.of(), NO_LISTENER, false);
  }

  /** Returns a copy with this network. */
  public Launch withNetwork(Network other) {
    return new Launch(command, environment, other, homeFiles, listener, joinsOutput);
  }

  /** Returns a copy with this listener. */
  public Launch withListener(SandboxListener other) {
    return new Launch(command, environment, network, homeFiles, other, joinsOutput);
  }

  /** Returns a copy for which {@link #joinsOutput} is true. */
  public Launch withJoinedOutput() {
    return new Launch(command, environment, network, homeFiles, listener, true);
  }

  /** Returns a copy with these files for the tool's home, each under a name with no slash. */
  public Launch withHomeFiles(Map<String, byte[]> files) {
    for (String name : files.keySet()) {
      if (!name.matches("\\.?\\w[\\w.-]*")) {
        throw new IllegalArgumentException("\"" + name + "\" is not a plain file name");
      }
    }
    return new Launch(command, environment, network, copyOf(files), listener, joinsOutput);
  }

  private static Map<String, byte[]> copyOf(Map<String, byte[]> files) {
    Map<String, byte[]> copy = new TreeMap<>(files);
    for (Map.Entry<String, byte[]> file : copy.entrySet()) {
      file.setValue(file.getValue().clone());
    }
    return Collections.unmodifiableMap(copy);
  }

  /**
   * Returns the program and its arguments, for no shell to see. A program without a slash is looked
   * up on the {@code PATH} of {@link #environment}, inside the sandbox, unless the rung has a
   * {@link RungDescriptor#programFormat}.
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

  /**
   * Returns where a rung with {@link Feature#NETWORK} takes the tool's look-ups and connections.
   */
  public Network network() {
    return network;
  }

  /**
   * Returns the files to put directly in {@link SandboxSpec#home} before the tool starts, by name.
   * They may be some hundred KiB. Only a rung with {@link Feature#NETWORK} is given any.
   */
  public Map<String, byte[]> homeFiles() {
    return copyOf(homeFiles);
  }

  /** Returns where to report the sandbox's events. */
  public SandboxListener listener() {
    return listener;
  }

  /**
   * Tells whether the tool's stderr must be the same stream as its stdout. Only a rung with {@link
   * Feature#JOINED_OUTPUT} is asked for that.
   */
  public boolean joinsOutput() {
    return joinsOutput;
  }
}
