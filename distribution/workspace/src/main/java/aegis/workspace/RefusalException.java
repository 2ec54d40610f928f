package aegis.workspace;

/** A step or another request did not reach the workspace. */
final class RefusalException extends Exception {
  private static final long serialVersionUID = 1L;

  private final transient StepEnding ending;

  /** The message is for the operator, and may name the rung. */
  RefusalException(StepEnding ending, String detail) {
    super(detail);
    this.ending = ending;
  }

  RefusalException(StepEnding ending) {
    this(ending, ending.message());
  }

  /** For a failure whose cause the agent must not read. */
  static RefusalException ofStart(String detail) {
    return new RefusalException(
        StepEnding.failed("the workspace could not be started; the operator can see why"), detail);
  }

  StepEnding ending() {
    return ending;
  }
}
