package aegis.conformance.trial;

/** The rung broke a promise. */
public final class ViolationException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  public ViolationException(String finding) {
    super(finding);
  }

  public static void require(boolean kept, String otherwise) {
    if (!kept) {
      throw new ViolationException(otherwise);
    }
  }

  public static void requireEqual(String what, Object expected, Object actual) {
    require(
        expected.equals(actual), what + ": expected " + shown(expected) + ", got " + shown(actual));
  }

  /** Gives a tool's output on one short line, with nothing that a terminal would act on. */
  static String shown(Object value) {
    String text =
        value.toString().replace("\n", "\\n").replace("\r", "\\r").replaceAll("\\p{Cc}", "?");
    return '"' + (text.length() > 400 ? text.substring(0, 400) + "..." : text) + '"';
  }
}
