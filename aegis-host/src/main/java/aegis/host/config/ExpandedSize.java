package aegis.host.config;

import java.util.Set;

/**
 * Refuses a small file that would become a large config. It counts what an alias names at each use,
 * and what all tools share once for each tool.
 */
final class ExpandedSize {
  static final int MAX_TOOLS = 5_000;
  static final int MAX_VALUES = 250_000;

  /** Each setting keeps the keys that lead to it, for its errors. */
  private static final int MAX_KEY_PATH_CHARACTERS = 16 << 20;

  private static final Set<String> SHARED_KEYS = Set.of("defaults", "rungs");

  private long values;
  private long keyPathCharacters;

  private ExpandedSize() {}

  static void check(Node root) {
    if (!(root instanceof Node.Mapping top)) {
      return;
    }
    int tools = 1;
    for (Node.Entry entry : top.entries()) {
      if (Setting.folded(entry.key()).equals("tools")
          && entry.value() instanceof Node.Mapping all) {
        tools = Math.max(tools, all.entries().size());
        if (tools > MAX_TOOLS) {
          throw new LineException(
              all.entries().get(MAX_TOOLS).line(),
              "the config has more than 5,000 tools. Split it into several");
        }
      }
    }
    ExpandedSize size = new ExpandedSize();
    for (Node.Entry entry : top.entries()) {
      size.add(entry.value(), 0, SHARED_KEYS.contains(Setting.folded(entry.key())) ? tools : 1);
    }
  }

  private void add(Node node, long keyPathLength, int uses) {
    values += uses;
    keyPathCharacters += keyPathLength * uses;
    if (values > MAX_VALUES) {
      throw new LineException(
          node.line(),
          "the config has more than 250,000 values, counting an alias at each use, and defaults"
              + " and rungs for each tool. Split it into several");
    }
    if (keyPathCharacters > MAX_KEY_PATH_CHARACTERS) {
      throw new LineException(
          node.line(),
          "with each value's keys spelt out, the config is larger than 16 MiB. Use shorter keys");
    }
    if (node instanceof Node.Sequence sequence) {
      sequence.items().forEach(item -> add(item, keyPathLength, uses));
    } else if (node instanceof Node.Mapping mapping) {
      mapping.entries().forEach(e -> add(e.value(), keyPathLength + e.key().length(), uses));
    }
  }
}
