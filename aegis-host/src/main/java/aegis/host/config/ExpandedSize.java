package aegis.host.config;

import java.util.Set;

/**
 * Refuses a small file that would not fit in the heap once it is read. It counts what an alias
 * names at each use, and what all tools share once for each tool.
 */
final class ExpandedSize {
  private static final int TOOLS_PER_HEAP_MIB = 20;
  private static final int VALUES_PER_HEAP_MIB = 1000;

  /** Each setting keeps the keys that lead to it, for its errors. */
  private static final int KEY_PATH_CHARACTERS_PER_HEAP_MIB = 64 << 10;

  private static final Set<String> SHARED_KEYS = Set.of("defaults", "rungs");

  private final long heapMib;
  private long values;
  private long keyPathCharacters;

  private ExpandedSize(long heapMib) {
    this.heapMib = heapMib;
  }

  static void check(ConfigNode root, long heapBytes) {
    if (!(root instanceof ConfigNode.Mapping top)) {
      return;
    }
    ExpandedSize size = new ExpandedSize(heapBytes >> 20);
    int tools = 1;
    for (ConfigNode.Entry entry : top.entries()) {
      if (Setting.folded(entry.key()).equals("tools")
          && entry.value() instanceof ConfigNode.Mapping all) {
        tools = Math.max(tools, all.entries().size());
        size.require(tools, TOOLS_PER_HEAP_MIB, "tools", all);
      }
    }
    for (ConfigNode.Entry entry : top.entries()) {
      size.add(entry.value(), 0, SHARED_KEYS.contains(Setting.folded(entry.key())) ? tools : 1);
    }
  }

  private void add(ConfigNode node, long keyPathLength, int uses) {
    values += uses;
    keyPathCharacters += keyPathLength * uses;
    require(values, VALUES_PER_HEAP_MIB, "values, counting an alias at each use", node);
    require(keyPathCharacters, KEY_PATH_CHARACTERS_PER_HEAP_MIB, "characters of key paths", node);
    if (node instanceof ConfigNode.Sequence sequence) {
      sequence.items().forEach(item -> add(item, keyPathLength, uses));
    } else if (node instanceof ConfigNode.Mapping mapping) {
      mapping.entries().forEach(e -> add(e.value(), keyPathLength + e.key().length(), uses));
    }
  }

  private void require(long count, int perHeapMib, String things, ConfigNode place) {
    if (count > heapMib * perHeapMib) {
      throw new ConfigLineException(
          place.line(),
          "the config has more than %d %s, the limit for a heap of %d MiB. Split it, or raise -Xmx in AEGIS_JAVA_OPTS"
              .formatted(heapMib * perHeapMib, things, heapMib));
    }
  }
}
