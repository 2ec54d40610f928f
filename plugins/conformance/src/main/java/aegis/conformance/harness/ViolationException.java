package aegis.conformance.harness;

/** The rung broke a promise. */
public final class ViolationException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  public ViolationException(String finding) {
    super(finding);
  }

  public static void require(boolean condition, String finding) {
    if (!condition) {
      throw new ViolationException(finding);
    }
  }

  public static void requireEqual(String what, Object expected, Object actual) {
    require(
        expected.equals(actual), what + ": expected " + quote(expected) + ", got " + quote(actual));
  }

  /** Quotes a tool's output as one short line with no control codes. */
  static String quote(Object value) {
    String text =
        value.toString().replace("\n", "\\n").replace("\r", "\\r").replaceAll("\\p{Cc}", "?");
    return '"' + (text.length() > 400 ? text.substring(0, 400) + "..." : text) + '"';
  }
}
