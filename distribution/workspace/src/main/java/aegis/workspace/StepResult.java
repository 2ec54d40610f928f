package aegis.workspace;

import static java.nio.charset.StandardCharsets.UTF_8;

import aegis.api.Label;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.Stream;

/** How a step ended. Nothing in it names the rung. Immutable. */
public final class StepResult {
  /** The ways to end, which are those of {@link aegis.api.Outcome}. */
  public enum Kind {
    /** The command ended by itself. */
    COMPLETED,
    /** The step was not allowed, and did not run. */
    REFUSED,
    /** The step, or the whole sandbox, was killed at a limit. */
    LIMIT_EXCEEDED,
    /** The step was killed, or the workspace was stopped or revoked. */
    SEVERED,
    /** The sandbox or the command could not be started. */
    FAILED
  }

  private final StepEnding ending;
  private final Label label;
  private final List<String> notes;
  private final byte[] stdout;
  private final byte[] stderr;

  StepResult(StepEnding ending, Label label, List<String> notes, byte[] stdout, byte[] stderr) {
    this.ending = ending;
    this.label = label;
    this.notes = List.copyOf(notes);
    this.stdout = stdout;
    this.stderr = stderr;
  }

  StepResult withOutput(byte[] out, byte[] err) {
    return kind() == Kind.SEVERED ? this : new StepResult(ending, label, notes, out, err);
  }

  StepResult withNote(String note) {
    return new StepResult(
        ending, label, Stream.concat(notes.stream(), Stream.of(note)).toList(), stdout, stderr);
  }

  /** Returns the way in which the step ended. */
  public Kind kind() {
    return ending.kind();
  }

  /** Tells whether the command exited with code 0. */
  public boolean succeeded() {
    return ending.status() == 0;
  }

  /** Returns the status with which {@code aegis run} would exit. */
  public int status() {
    return ending.status();
  }

  /** Returns the signal that ended a completed command, if one did. */
  public OptionalInt signal() {
    return ending.exit().signal();
  }

  /** Returns the name of the limit that ended the step, such as {@code time} or {@code disk}. */
  public Optional<String> limit() {
    return Optional.of(ending.limit()).filter(name -> !name.isEmpty());
  }

  /** Returns one sentence on how the step ended. */
  public String message() {
    return ending.message();
  }

  /** Returns the label of all that the step has returned, which is the workspace's. */
  public Label label() {
    return label;
  }

  /** Returns a sentence on each host that was refused meanwhile, and on a full disk. */
  public List<String> notes() {
    return notes;
  }

  /** Returns a copy of the collected stdout. There is none if the step was streamed or severed. */
  public byte[] stdout() {
    return stdout.clone();
  }

  /** As {@link #stdout}, for stderr. */
  public byte[] stderr() {
    return stderr.clone();
  }

  /** Returns stdout as UTF-8, with U+FFFD for bytes that are not. */
  public String stdoutText() {
    return new String(stdout, UTF_8);
  }

  /** Returns stderr as UTF-8, with U+FFFD for bytes that are not. */
  public String stderrText() {
    return new String(stderr, UTF_8);
  }

  @Override
  public String toString() {
    return message();
  }
}
