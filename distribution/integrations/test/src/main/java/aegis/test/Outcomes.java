package aegis.test;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import aegis.api.Label;
import aegis.api.Limit;
import aegis.api.Outcome;
import aegis.api.mint.MintedOutcome;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;

/** Makes each kind of outcome for a test. No tool has run, and nothing was confined. */
public final class Outcomes {
  /** The provenance of every outcome of this library. */
  public static final String PROVENANCE = "unconfined-scripted";

  private static final byte[] NOTHING = {};
  private static final int LAST_SIGNAL = 64;

  private Outcomes() {}

  /** Returns the outcome of a tool that printed this and exited with 0. */
  public static Outcome succeeded(String stdout) {
    return exited(0, stdout, "");
  }

  /** Returns the outcome of a tool that printed this and exited with a code from 0 to 255. */
  public static Outcome exited(int code, String stdout, String stderr) {
    return exited(code, stdout.getBytes(UTF_8), stderr.getBytes(UTF_8));
  }

  /** As {@link #exited(int, String, String)}, for output that is not text. */
  public static Outcome exited(int code, byte[] stdout, byte[] stderr) {
    if (code < 0 || code > 255) {
      throw new IllegalArgumentException("an exit code is from 0 to 255, not " + code);
    }
    return new MintedOutcome.Completed(
        body("the tool ended with exit code " + code, stdout.clone(), stderr.clone()),
        OptionalInt.of(code),
        OptionalInt.empty());
  }

  /** Returns the outcome of a tool that died of a signal from 1 to 64. */
  public static Outcome signalled(int signal) {
    if (signal < 1 || signal > LAST_SIGNAL) {
      throw new IllegalArgumentException("a signal's number is from 1 to 64, not " + signal);
    }
    return new MintedOutcome.Completed(
        body("the tool ended with signal " + signal, NOTHING, NOTHING),
        OptionalInt.empty(),
        OptionalInt.of(signal));
  }

  /** Returns the outcome of a tool that printed this, and was then killed at a limit. */
  public static Outcome limitExceeded(Limit limit, String stdout) {
    return new MintedOutcome.LimitExceeded(
        body(
            "the tool was ended at its " + limit.name() + " limit",
            stdout.getBytes(UTF_8),
            NOTHING),
        limit);
  }

  /** Returns the outcome of a call that was not allowed. */
  public static Outcome refused(String message) {
    return new MintedOutcome.Refused(body(message, NOTHING, NOTHING));
  }

  /** Returns the outcome of a call whose capability was revoked, or whose sandbox was killed. */
  public static Outcome severed(String message) {
    return new MintedOutcome.Severed(body(message, NOTHING, NOTHING));
  }

  /** Returns the outcome of a call whose sandbox could not start. */
  public static Outcome failed() {
    return new MintedOutcome.Failed(
        body("the tool could not be run; the operator can see why", NOTHING, NOTHING));
  }

  /** Returns a copy with this label joined to its own. */
  public static Outcome withLabel(Outcome outcome, Label label) {
    return copy(outcome, outcome.label().join(label), outcome.notes(), true);
  }

  /** Returns a copy with these {@link Outcome#notes}. */
  public static Outcome withNotes(Outcome outcome, String... notes) {
    return copy(outcome, outcome.label(), List.of(notes), true);
  }

  /**
   * Returns {@link #PROVENANCE} for an outcome of this library, or nothing for a host's. A host
   * refuses to report on a scripted outcome.
   */
  public static Optional<String> provenance(Outcome outcome) {
    return Optional.of(PROVENANCE).filter(MintedOutcome.receiptOf(outcome)::equals);
  }

  /** A session's outcome has no output, since its streams carried that. */
  static Outcome withoutOutput(Outcome outcome) {
    return copy(outcome, outcome.label(), outcome.notes(), false);
  }

  private static MintedOutcome.Body body(String message, byte[] stdout, byte[] stderr) {
    return new MintedOutcome.Body(
        Label.empty(), requireNonNull(message), stdout, stderr, List.of(), PROVENANCE);
  }

  private static Outcome copy(Outcome outcome, Label label, List<String> notes, boolean hasOutput) {
    MintedOutcome.Body body =
        new MintedOutcome.Body(
            label,
            outcome.message(),
            hasOutput ? outcome.stdout() : NOTHING,
            hasOutput ? outcome.stderr() : NOTHING,
            notes,
            PROVENANCE);
    if (outcome instanceof Outcome.Completed completed) {
      return new MintedOutcome.Completed(body, completed.exitCode(), completed.signal());
    }
    if (outcome instanceof Outcome.LimitExceeded exceeded) {
      return new MintedOutcome.LimitExceeded(body, exceeded.limit());
    }
    if (outcome instanceof Outcome.Refused) {
      return new MintedOutcome.Refused(body);
    }
    return outcome instanceof Outcome.Severed
        ? new MintedOutcome.Severed(body)
        : new MintedOutcome.Failed(body);
  }
}
