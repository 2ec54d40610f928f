package aegis.workspace;

import aegis.api.Limits;
import aegis.workspace.channel.StepChannel;
import aegis.workspace.channel.StepFrame;
import java.time.Duration;
import java.util.List;

/** One command to run in a workspace. Immutable. */
public final class Step {
  private static final int MAX_SIDE = 65535;

  private final StepChannel.Start start;
  private final byte[] input;
  private final Limits limits;

  private Step(StepChannel.Start start, byte[] input, Limits limits) {
    this.start = start;
    this.input = input;
    this.limits = limits;
  }

  /** As {@link #of(List)}. */
  public static Step of(String... command) {
    return of(List.of(command));
  }

  /**
   * Takes a program and its arguments. No shell sees them.
   *
   * @throws IllegalArgumentException if there is no program, a word holds a NUL, or all take over 1
   *     MiB
   */
  public static Step of(List<String> command) {
    if (command.isEmpty() || command.get(0).isEmpty()) {
      throw new IllegalArgumentException("the command is empty. Name a program");
    }
    if (command.stream().anyMatch(word -> word.indexOf('\0') >= 0)) {
      throw new IllegalArgumentException(
          "an argument holds a NUL, which no program can take. Remove it");
    }
    if (command.stream().mapToLong(word -> word.length() + 1L).sum() > StepFrame.MAX_START / 4) {
      throw new IllegalArgumentException(
          "the command is longer than 1 MiB. Put the text in a file");
    }
    return new Step(
        new StepChannel.Start(List.copyOf(command), false, 0, 0, "", "", 0),
        new byte[0],
        Limits.unset());
  }

  /** Returns a copy whose input, in {@link WorkspaceAccess#run}, is a copy of these bytes. */
  public Step withInput(byte[] bytes) {
    return new Step(start, bytes.clone(), limits);
  }

  /**
   * Returns a copy with a time limit. The workspace's own still holds, if it is shorter.
   *
   * @throws IllegalArgumentException unless the time is positive
   */
  public Step withTime(Duration time) {
    return new Step(start, input, limits.withTime(time));
  }

  /** As {@link #withTime}, for the bytes of stdout and stderr together. */
  public Step withOutput(long bytes) {
    return new Step(start, input, limits.withOutput(bytes));
  }

  /** Returns a copy whose stderr goes to its stdout, as after {@code 2>&1}. */
  public Step withJoinedOutput() {
    return new Step(
        new StepChannel.Start(
            start.command(),
            true,
            start.rows(),
            start.columns(),
            start.term(),
            start.log(),
            start.logAbove()),
        input,
        limits);
  }

  /**
   * Returns a copy that runs on a terminal of its own, whose output is the step's stdout.
   *
   * @param type the value for {@code TERM}, unless the workspace has its own
   * @throws IllegalArgumentException unless the sizes are from 1 to 65535, and the type is a plain
   *     name
   */
  public Step withTerminal(int rows, int columns, String type) {
    if (!type.matches("[\\w.+-]{1,64}")) {
      throw new IllegalArgumentException("a terminal's type is a name such as xterm-256color");
    }
    requireSize(rows, columns);
    return new Step(
        new StepChannel.Start(
            start.command(), true, rows, columns, type, start.log(), start.logAbove()),
        input,
        limits);
  }

  static void requireSize(int rows, int columns) {
    if (Math.min(rows, columns) < 1 || Math.max(rows, columns) > MAX_SIDE) {
      throw new IllegalArgumentException(
          "a terminal has from 1 to " + MAX_SIDE + " rows and columns");
    }
  }

  /** Returns a copy whose output is kept in a file of the workspace if it passes this size. */
  Step withLog(String name, int above) {
    return new Step(
        new StepChannel.Start(
            start.command(),
            start.joinsOutput(),
            start.rows(),
            start.columns(),
            start.term(),
            name,
            above),
        input,
        limits);
  }

  StepChannel.Start start() {
    return start;
  }

  byte[] input() {
    return input;
  }

  Limits limits() {
    return limits;
  }
}
