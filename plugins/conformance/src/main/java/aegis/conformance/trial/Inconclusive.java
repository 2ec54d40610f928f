package aegis.conformance.trial;

/** This machine lacks something that a check or its control needs, through no fault of the rung. */
public final class Inconclusive extends RuntimeException {
  private static final long serialVersionUID = 1L;

  public Inconclusive(String reason) {
    super(reason);
  }
}
