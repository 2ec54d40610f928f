package aegis.workspace;

import aegis.api.Limit;
import aegis.api.Limits;
import aegis.api.Outcome;
import aegis.spi.Exit;
import aegis.workspace.channel.ChannelSlot;
import aegis.workspace.channel.StepFrame;

/**
 * How a step has ended, or why it is being ended.
 *
 * @param message for the agent, so it names no rung
 * @param limit the name of the limit that ended it, or an empty string
 */
record StepEnding(StepResult.Kind kind, int status, Exit exit, String message, String limit) {
  private static final int LIMITED = 124;
  private static final int NOT_RUN = 125;
  private static final int NOT_EXECUTABLE = 126;
  private static final int NOT_FOUND = 127;
  private static final int SIGNALLED = 128;

  static StepEnding refused(String message) {
    return new StepEnding(StepResult.Kind.REFUSED, NOT_RUN, Exit.killed(), message, "");
  }

  static StepEnding severed(String message) {
    return new StepEnding(StepResult.Kind.SEVERED, NOT_RUN, Exit.killed(), message, "");
  }

  static StepEnding failed(String message) {
    return failed(message, NOT_RUN);
  }

  private static StepEnding failed(String message, int status) {
    return new StepEnding(StepResult.Kind.FAILED, status, Exit.killed(), message, "");
  }

  static StepEnding atLimit(Limit limit, Limits limits) {
    String message = "the step was ended at its " + limit + " limit of " + limits.describe(limit);
    return new StepEnding(
        StepResult.Kind.LIMIT_EXCEEDED, LIMITED, Exit.atLimit(limit), message, limit.name());
  }

  static StepEnding atDiskLimit(String message) {
    return new StepEnding(StepResult.Kind.LIMIT_EXCEEDED, LIMITED, Exit.killed(), message, "disk");
  }

  /** Returns the ending of every step of a sandbox whose session has ended. */
  static StepEnding of(Outcome session) {
    if (session instanceof Outcome.LimitExceeded exceeded) {
      return new StepEnding(
          StepResult.Kind.LIMIT_EXCEEDED,
          LIMITED,
          Exit.atLimit(exceeded.limit()),
          session.message() + ", with all of its processes",
          exceeded.limit().name());
    }
    if (session instanceof Outcome.Completed) {
      return severed("the process that starts the steps has ended, and with it all others");
    }
    if (session instanceof Outcome.Refused) {
      return refused(session.message());
    }
    return session instanceof Outcome.Severed
        ? severed(session.message())
        : failed(session.message());
  }

  /** Returns the ending that the step server has reported. */
  static StepEnding of(ChannelSlot.Ending reported, String program) {
    int number = reported.number();
    if (reported.type() != StepFrame.FAILED) {
      boolean hasCode = reported.type() == StepFrame.EXITED;
      Exit exit = hasCode ? Exit.withCode(number) : Exit.bySignal(number);
      return new StepEnding(
          StepResult.Kind.COMPLETED,
          hasCode ? number : SIGNALLED + number,
          exit,
          "the step ended with " + exit,
          "");
    }
    return switch (number) {
      case 2, 20 ->
          failed(
              program
                  + " was not found in the sandbox. Install it there, or, if the workspace has no"
                  + " image, grant its folder",
              NOT_FOUND);
      case 8, 13, 21 -> failed(program + " is not executable. Check its mode", NOT_EXECUTABLE);
      case 7 -> failed("the command is too long. An argument can have 128 KiB; put more in a file");
      case 11, 24, 28 ->
          failed("the sandbox has no room for another process or terminal. End some");
      default -> failed(program + " could not be started: the system reported error " + number);
    };
  }
}
