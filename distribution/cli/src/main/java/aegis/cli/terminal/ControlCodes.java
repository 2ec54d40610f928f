package aegis.cli.terminal;

import java.util.HexFormat;

/**
 * Escapes the characters that a terminal would interpret or hide, in a form that JSON also reads.
 */
public final class ControlCodes {
  private ControlCodes() {}

  /** Returns the text as one line of visible characters. Applying it twice changes nothing more. */
  public static String escape(String text) {
    StringBuilder escaped = new StringBuilder(text.length());
    for (int index = 0, c; index < text.length(); index += Character.charCount(c)) {
      c = text.codePointAt(index);
      if (isVisible(c)) {
        escaped.appendCodePoint(c);
      } else if (c == '\n' || c == '\r' || c == '\t') {
        escaped.append(c == '\n' ? "\\n" : c == '\r' ? "\\r" : "\\t");
      } else {
        for (char unit : Character.toChars(c)) {
          escaped.append("\\u").append(HexFormat.of().toHexDigits(unit));
        }
      }
    }
    return escaped.toString();
  }

  private static boolean isVisible(int c) {
    return switch (Character.getType(c)) {
      case Character.CONTROL,
          Character.FORMAT,
          Character.LINE_SEPARATOR,
          Character.PARAGRAPH_SEPARATOR,
          Character.PRIVATE_USE,
          Character.SURROGATE,
          Character.UNASSIGNED ->
          false;
      default -> !isIgnorable(c);
    };
  }

  /** These letters and marks have no glyph: fillers, joiners and variation selectors. */
  private static boolean isIgnorable(int c) {
    return c == 0x34F
        || (c >= 0x115F && c <= 0x1160)
        || (c >= 0x17B4 && c <= 0x17B5)
        || (c >= 0x180B && c <= 0x180F)
        || c == 0x3164
        || (c >= 0xFE00 && c <= 0xFE0F)
        || c == 0xFFA0
        || (c >= 0xE0100 && c <= 0xE01EF);
  }
}
