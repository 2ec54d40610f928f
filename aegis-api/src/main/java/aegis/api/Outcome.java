package aegis.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import aegis.api.mint.MintedOutcome;
import java.util.List;
import java.util.OptionalInt;

/** How a call ended: in exactly one of the five ways nested here. */
public sealed interface Outcome
    permits Outcome.Completed,
        Outcome.Refused,
        Outcome.LimitExceeded,
        Outcome.Severed,
        Outcome.Failed {
  /** Returns the label of all that this outcome holds. */
  Label label();

  /** Returns one sentence on how the call ended. It is safe to show the agent: it names no rung. */
  String message();

  /** Returns a copy of what the tool wrote to stdout; nothing if the call was severed. */
  byte[] stdout();

  /** Returns a copy of what the tool wrote to stderr; nothing if the call was severed. */
  byte[] stderr();

  /**
   * Returns a sentence on each host that the tool was refused, and on each private folder that it
   * filled. They are safe to show the agent: they name no rung. Like output, they may hold text
   * that the tool chose, and there are none if the call was severed.
   */
  List<String> notes();

  /** Returns stdout as UTF-8, with U+FFFD for bytes that are not. */
  default String stdoutText() {
    return new String(stdout(), UTF_8);
  }

  /** Returns stderr as UTF-8, with U+FFFD for bytes that are not. */
  default String stderrText() {
    return new String(stderr(), UTF_8);
  }

  /** Tells whether the tool completed with exit code 0. */
  default boolean succeeded() {
    return this instanceof Completed completed && completed.exitCode().equals(OptionalInt.of(0));
  }

  /** The tool ended by itself, with either an exit code or a signal. */
  sealed interface Completed extends Outcome permits MintedOutcome.Completed {
    /** Returns the tool's exit code, or empty if a signal ended it. */
    OptionalInt exitCode();

    /** Returns the number of the signal that ended the tool, or empty if it exited. */
    OptionalInt signal();
  }

  /** The call was not allowed, and the tool did not run. */
  sealed interface Refused extends Outcome permits MintedOutcome.Refused {}

  /** The tool was killed at a limit. Its output up to then is kept. */
  sealed interface LimitExceeded extends Outcome permits MintedOutcome.LimitExceeded {
    /** Returns the limit that ended the call. */
    Limit limit();
  }

  /** The capability was revoked, its lease ended, or the sandbox was killed. */
  sealed interface Severed extends Outcome permits MintedOutcome.Severed {}

  /** The sandbox or the tool could not be started, or broke. The operator can look up why. */
  sealed interface Failed extends Outcome permits MintedOutcome.Failed {}
}
