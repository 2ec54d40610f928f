package aegis.conformance.harness;

/** This machine lacks something that a check or its control needs, through no fault of the rung. */
public final class InconclusiveException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  public InconclusiveException(String reason) {
    super(reason);
  }
}
