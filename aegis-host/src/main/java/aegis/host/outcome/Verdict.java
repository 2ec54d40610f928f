package aegis.host.outcome;

import aegis.api.Limit;
import aegis.api.Limits;
import aegis.host.rung.ProbedRung;
import aegis.spi.Exit;
import aegis.spi.ProgramException;
import aegis.spi.RungException;
import java.io.IOException;
import java.util.Locale;

/**
 * How a call ends, worded for each of its three readers.
 *
 * @param message for the agent; it never holds a rung's name or a rung's own words
 * @param detail for the operator
 * @param reason for the audit log; it holds nothing that the agent or the tool wrote
 * @param status as a shell would give it
 */
public record Verdict(
    Kind kind, Exit exit, String message, String detail, String reason, int status) {
  private static final int LIMITED = 124;
  private static final int NOT_RUN = 125;
  private static final int NOT_EXECUTABLE = 126;
  private static final int NOT_FOUND = 127;
  private static final int SIGNALLED = 128;
  private static final String INVALID_ARGUMENTS = "the arguments do not fit the tool's parameters";

  /** The sandbox died although the host had not asked for that. */
  private static final Verdict KILLED = severed("the sandbox was killed");

  /** One for each kind of outcome. */
  public enum Kind {
    COMPLETED,
    REFUSED,
    LIMIT_EXCEEDED,
    SEVERED,
    FAILED;

    /** Returns the word that {@code --json} and the audit log use. */
    public String word() {
      return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
  }

  Verdict(Kind kind, Exit exit, String message, String detail, int status) {
    this(kind, exit, message, detail, message, status);
  }

  /** Refuses arguments. The message may quote them. */
  public static Verdict invalidArguments(String message) {
    return new Verdict(Kind.REFUSED, Exit.killed(), message, message, INVALID_ARGUMENTS, NOT_RUN);
  }

  public static Verdict unaudited(IOException cause) {
    return new Verdict(
        Kind.REFUSED,
        Exit.killed(),
        "the call could not be audited; the operator can see why",
        String.valueOf(cause.getMessage()),
        NOT_RUN);
  }

  public static Verdict refused(String message) {
    return new Verdict(Kind.REFUSED, Exit.killed(), message, message, NOT_RUN);
  }

  public static Verdict severed(String message) {
    return new Verdict(Kind.SEVERED, Exit.killed(), message, message, NOT_RUN);
  }

  public static Verdict failed(String detail) {
    return failed(detail, NOT_RUN);
  }

  private static Verdict failed(String detail, int status) {
    String message = "the tool could not be run; the operator can see why";
    return new Verdict(Kind.FAILED, Exit.killed(), message, detail, status);
  }

  public static Verdict of(Throwable failure, ProbedRung rung) {
    if (failure instanceof OutOfMemoryError) {
      return failed(
          "the host ran out of memory or threads (%s). Lower the output limit, or make fewer calls at once"
              .formatted(failure.getMessage()));
    }
    if (!(failure instanceof RungException e)) {
      return failed(rung + " failed: " + failure);
    }
    String text = e.reason() + (e.fix().isEmpty() ? "" : ". " + e.fix());
    return e instanceof ProgramException program
        ? failed(text, program.found() ? NOT_EXECUTABLE : NOT_FOUND)
        : failed(rung + " failed: " + text);
  }

  public static Verdict of(Exit exit, Limits limits) {
    if (exit.limit().isPresent()) {
      Limit limit = exit.limit().get();
      String message = "the tool was ended at its " + limit + " limit of " + limits.describe(limit);
      return new Verdict(Kind.LIMIT_EXCEEDED, exit, message, message, LIMITED);
    }
    if (exit.code().isEmpty() && exit.signal().isEmpty()) {
      return KILLED;
    }
    String message = "the tool ended with " + exit;
    int status = exit.code().orElseGet(() -> SIGNALLED + exit.signal().getAsInt());
    return new Verdict(Kind.COMPLETED, exit, message, message, status);
  }

  /** Returns the words for the operator's log. Unlike {@link #detail}, they quote no argument. */
  public String notice() {
    return reason.equals(INVALID_ARGUMENTS) ? reason : detail;
  }

  /** Tells whether a call that had started ended in a way that the operator should hear of. */
  public boolean isUnexpected() {
    return kind == Kind.FAILED
        || kind == Kind.LIMIT_EXCEEDED
        || (kind == Kind.SEVERED && reason.equals(KILLED.reason));
  }
}
