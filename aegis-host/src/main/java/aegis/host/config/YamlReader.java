package aegis.host.config;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.snakeyaml.engine.v2.api.LoadSettings;
import org.snakeyaml.engine.v2.common.Anchor;
import org.snakeyaml.engine.v2.events.AliasEvent;
import org.snakeyaml.engine.v2.events.CollectionStartEvent;
import org.snakeyaml.engine.v2.events.Event;
import org.snakeyaml.engine.v2.events.NodeEvent;
import org.snakeyaml.engine.v2.events.ScalarEvent;
import org.snakeyaml.engine.v2.exceptions.Mark;
import org.snakeyaml.engine.v2.exceptions.MarkedYamlEngineException;
import org.snakeyaml.engine.v2.exceptions.ReaderException;
import org.snakeyaml.engine.v2.exceptions.YamlEngineException;
import org.snakeyaml.engine.v2.parser.ParserImpl;
import org.snakeyaml.engine.v2.scanner.StreamReader;

/** Reads YAML event by event, so that depth and aliases are bounded before they cost anything. */
final class YamlReader {
  /**
   * The largest size of a document with its aliases expanded: its characters, plus 8 for each
   * value.
   */
  private static final long MAX_WEIGHT = 8L * ConfigDocument.MAX_BYTES;

  private record Anchored(ConfigNode node, long weight, int height) {}

  private final Iterator<Event> events;
  private final Map<Anchor, Anchored> anchors = new HashMap<>();
  private long weight;
  private int deepest;

  private YamlReader(String text) {
    // The reader copies its window at each refill, which is quadratic for a long value.
    LoadSettings settings = LoadSettings.builder().setBufferSize(text.length() + 1).build();
    events = new ParserImpl(settings, new StreamReader(settings, text));
  }

  static ConfigNode read(String text) {
    try {
      return new YamlReader(text).document();
    } catch (MarkedYamlEngineException e) {
      throw malformed(text, e);
    } catch (ReaderException e) {
      long breaks = text.codePoints().limit(e.getPosition()).filter(c -> c == '\n').count();
      throw new ConfigLineException(
          1 + (int) breaks,
          "the control character U+%04X is not allowed. Remove it".formatted(e.getCodePoint()));
    } catch (YamlEngineException | IllegalArgumentException e) {
      throw new ConfigLineException(1, "this is not valid YAML: " + e.getMessage());
    }
  }

  /** A missing quote, colon or bracket is noticed only on a later line. */
  private static ConfigLineException malformed(String text, MarkedYamlEngineException e) {
    String context = String.valueOf(e.getContext());
    int opened = lineOf(e.getContextMark());
    int line = context.startsWith("while scanning a ") ? opened : lineOf(e.getProblemMark());
    boolean inBrackets = context.matches(".* flow (sequence|mapping)") && opened < line;
    String where = inBrackets ? ", inside the bracket of line " + opened : "";
    return new ConfigLineException(
        line, "this is not valid YAML: " + e.getProblem() + where + ". " + fix(text, line));
  }

  private static String fix(String text, int line) {
    String source = text.lines().skip(line - 1L).findFirst().orElse("");
    if (source.contains("\t")) {
      return "Use spaces, not tabs";
    }
    // A colon before a no-break space ends no key, and that is noticed only on the next line.
    if (source.contains("\u00A0")
        || text.lines().limit(line).anyMatch(it -> it.contains(":\u00A0"))) {
      return "This line or one above has no-break spaces; type plain ones";
    }
    return "Check the indentation, and quote values that hold any of : # { } [ ] , * &";
  }

  private ConfigNode document() {
    ConfigNode root = null;
    while (events.hasNext()) {
      if (events.next() instanceof NodeEvent event) {
        ConfigNode next = value(event, 0);
        if (next instanceof ConfigNode.Scalar scalar && scalar.isNull()) {
          continue;
        }
        if (root != null) {
          throw new ConfigLineException(
              next.line(), "a second document starts here. Remove the --- line above");
        }
        root = next;
      }
    }
    return root == null ? new ConfigNode.Scalar(1, "", true) : root;
  }

  private ConfigNode value(NodeEvent event, int depth) {
    int line = lineOf(event.getStartMark());
    if (event instanceof AliasEvent alias) {
      Anchored target = anchors.get(alias.getAlias());
      if (target == null) {
        throw new ConfigLineException(
            line, "*" + alias.getAlias() + " names no earlier anchor. If it is text, quote it");
      }
      account(line, target.weight(), depth + target.height());
      return target.node();
    }
    long weightBefore = weight;
    int deepestBefore = deepest;
    deepest = 0;
    account(line, 8, depth);
    ConfigNode node;
    if (event instanceof ScalarEvent scalar) {
      node = scalar(scalar, line, depth);
    } else {
      refuseTag(((CollectionStartEvent) event).getTag(), line);
      boolean isList = event.getEventId() == Event.ID.SequenceStart;
      node = isList ? sequence(line, depth) : mapping(line, depth);
    }
    Anchored anchored = new Anchored(node, weight - weightBefore, deepest - depth);
    event.getAnchor().ifPresent(anchor -> anchors.put(anchor, anchored));
    deepest = Math.max(deepest, deepestBefore);
    return node;
  }

  private ConfigNode scalar(ScalarEvent event, int line, int depth) {
    boolean forcedText = event.getTag().equals(Optional.of("tag:yaml.org,2002:str"));
    if (!forcedText) {
      refuseTag(event.getTag(), line);
    }
    account(line, event.getValue().length(), depth);
    return new ConfigNode.Scalar(line, event.getValue(), event.isPlain() && !forcedText);
  }

  private ConfigNode sequence(int line, int depth) {
    List<ConfigNode> items = new ArrayList<>();
    while (events.next() instanceof NodeEvent item) {
      items.add(value(item, depth + 1));
    }
    return new ConfigNode.Sequence(line, items);
  }

  private ConfigNode mapping(int line, int depth) {
    List<ConfigNode.Entry> entries = new ArrayList<>();
    List<ConfigNode.Entry> merged = new ArrayList<>();
    while (events.next() instanceof NodeEvent keyEvent) {
      if (!(value(keyEvent, depth + 1) instanceof ConfigNode.Scalar key)) {
        throw new ConfigLineException(
            line, "a key must be a single word. If this is text, quote it");
      }
      if (key.plain() && key.text().indexOf('\u00A0') >= 0) {
        throw new ConfigLineException(key.line(), "this key has no-break spaces. Type plain ones");
      }
      ConfigNode value = value((NodeEvent) events.next(), depth + 1);
      if (key.plain() && key.text().equals("<<")) {
        merged.addAll(entriesToMerge(value));
      } else {
        entries.add(new ConfigNode.Entry(key.line(), key.text(), value));
      }
    }
    Set<String> taken = new HashSet<>();
    entries.forEach(entry -> taken.add(entry.key()));
    merged.stream().filter(entry -> taken.add(entry.key())).forEach(entries::add);
    return new ConfigNode.Mapping(line, entries);
  }

  private static List<ConfigNode.Entry> entriesToMerge(ConfigNode value) {
    if (value instanceof ConfigNode.Mapping mapping) {
      // Merging keeps the first of each key, which would hide a repeat.
      new Setting("what is merged", mapping.line(), mapping).entries(key -> key);
      return mapping.entries();
    }
    if (value instanceof ConfigNode.Sequence sequence) {
      return sequence.items().stream().flatMap(item -> entriesToMerge(item).stream()).toList();
    }
    throw new ConfigLineException(
        value.line(), "<< merges keys. Give it an alias, as in <<: *base");
  }

  private void account(int line, long more, int depth) {
    weight += more;
    deepest = Math.max(deepest, depth);
    if (depth > ConfigNode.MAX_DEPTH) {
      throw ConfigNode.tooDeep(line);
    }
    if (weight > MAX_WEIGHT) {
      throw new ConfigLineException(
          line, "with its aliases spelt out, the config is larger than 8 MiB. Use fewer");
    }
  }

  private static void refuseTag(Optional<String> tag, int line) {
    if (tag.isPresent()) {
      throw new ConfigLineException(
          line, "the YAML tag " + tag.get() + " means nothing here. If it is text, quote it");
    }
  }

  private static int lineOf(Optional<Mark> mark) {
    return mark.map(at -> at.getLine() + 1).orElse(1);
  }
}
