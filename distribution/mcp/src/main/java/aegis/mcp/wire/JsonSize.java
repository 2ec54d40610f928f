package aegis.mcp.wire;

/**
 * An upper estimate of the memory that JSON text takes once it is parsed, made without parsing it.
 *
 * @param values the number of objects, arrays and scalars
 * @param treeBytes the size of the tree
 * @param parserBytes the parser's additional memory while it reads the longest string
 */
record JsonSize(long values, long treeBytes, long parserBytes) {
  /** The size of a node or a key, including its string object and its slot in a list or a map. */
  static final int NODE_BYTES = 96;

  static JsonSize of(byte[] text) {
    long values = 1;
    long nodes = 1;
    long stringBytes = 0;
    long longest = 0;
    byte previous = 0;
    int at = 0;
    while (at < text.length) {
      byte next = text[at++];
      if (next == '"') {
        int start = at;
        boolean isWide = false;
        while (at < text.length && text[at] != '"') {
          boolean escapes = text[at] == '\\' && at + 1 < text.length;
          isWide |= text[at] < 0 || (escapes && text[at + 1] == 'u');
          at += escapes ? 2 : 1;
        }
        long length = (long) at++ - start;
        stringBytes += isWide ? 2 * length : length;
        // Two bytes for each character in the parser's buffer, and then a builder for the string.
        longest = Math.max(longest, isWide ? 4 * length : 3 * length);
      } else if (next == ',' || next == '[' || next == '{') {
        values++;
        nodes++;
      } else if (next == ':') {
        nodes++;
      } else if ((next == ']' && previous == '[') || (next == '}' && previous == '{')) {
        values--;
      } else if (next >= '0' && next <= '9') {
        stringBytes++;
      }
      previous = next > ' ' ? next : previous;
    }
    return new JsonSize(values, nodes * NODE_BYTES + stringBytes, longest);
  }
}
