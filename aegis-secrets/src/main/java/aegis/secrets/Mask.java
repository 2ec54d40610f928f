package aegis.secrets;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.BitSet;

/** Stars out secrets in a stream, however it is cut. The length stays the same. */
final class Mask {
  private final Spellings spellings;

  /** What is held back, one character for each byte, and which of it is to be starred. */
  private String held = "";

  private BitSet starred = new BitSet();

  Mask(Spellings spellings) {
    this.spellings = spellings;
  }

  static String whole(Spellings spellings, String text) {
    return new String(new Mask(spellings).next(text, true), ISO_8859_1);
  }

  /** Takes the next bytes, as Latin-1, and returns what can be passed on now. */
  byte[] next(String more, boolean last) {
    String text = held + more;
    starred.or(spellings.find(text));
    int settled = text.length() - (last ? 0 : spellings.unfinished(text));
    byte[] bytes = text.substring(0, settled).getBytes(ISO_8859_1);
    starred.stream().takeWhile(at -> at < settled).forEach(at -> bytes[at] = '*');
    held = text.substring(settled);
    starred = starred.get(settled, text.length());
    return bytes;
  }
}
