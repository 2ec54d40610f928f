package aegis.secrets;

import java.util.ArrayList;
import java.util.List;

/**
 * Reports every way to read a character that ends at the latest byte of a stream: the byte itself,
 * and each escape that it completes. The characters of an escape may be escaped in turn. No reading
 * excludes another, since a secret or the text before it may only look like an escape.
 */
final class EscapeDecoder {
  /** How many encoders may have been applied, one over another. */
  static final int MAX_DEPTH = 3;

  /** The most bytes that one character may take with all its escapes. */
  static final int MAX_ESCAPE_BYTES = 64;

  /** How many positions are remembered. It is a power of two that spans MAX_DEPTH escapes. */
  static final int WINDOW = 256;

  interface Listener {
    /** Takes a character whose bytes reach from {@code start} to the decoder's position. */
    void character(char value, long start);
  }

  private record OpenEscape(EscapeTrie node, long start, int depth) {}

  /** For each recent position, the escapes that go on with a character that starts there. */
  private final List<List<OpenEscape>> open = new ArrayList<>();

  private final Listener listener;
  private long position;

  EscapeDecoder(Listener listener) {
    this.listener = listener;
    for (int i = 0; i < WINDOW; i++) {
      open.add(new ArrayList<>());
    }
  }

  static int slot(long position) {
    return (int) position & (WINDOW - 1);
  }

  long position() {
    return position;
  }

  void next(char c) {
    skip();
    read(c, position - 1, 0);
  }

  /** Moves past a byte that no escape can hold. */
  void skip() {
    open.get(slot(++position)).clear();
  }

  private void read(char c, long start, int depth) {
    listener.character(c, start);
    if (depth < MAX_DEPTH) {
      extend(EscapeTrie.ROOT, c, start, depth);
      List<OpenEscape> waiting = open.get(slot(start));
      for (int i = 0; i < waiting.size(); i++) {
        OpenEscape escape = waiting.get(i);
        extend(escape.node(), c, escape.start(), Math.max(depth, escape.depth()));
      }
    }
  }

  private void extend(EscapeTrie node, char c, long start, int depth) {
    EscapeTrie next = node.after(c);
    if (next == null || position - start > MAX_ESCAPE_BYTES) {
      return;
    }
    if (next.isComplete()) {
      read(next.value(), start, depth + 1);
    } else {
      open.get(slot(position)).add(new OpenEscape(next, start, depth));
    }
  }

  /** Returns a position before which no character that is still to be reported can start. */
  long earliestOpen() {
    long earliest = position;
    long at = position;
    for (int depth = 0; depth < MAX_DEPTH; depth++) {
      for (long until = earliest; at >= until; at--) {
        for (OpenEscape escape : open.get(slot(at))) {
          earliest = Math.min(earliest, escape.start());
        }
      }
    }
    return earliest;
  }
}
