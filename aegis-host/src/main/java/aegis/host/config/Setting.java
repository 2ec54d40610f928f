package aegis.host.config;

import aegis.host.text.Suggestions;
import aegis.host.text.Tilde;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;

/**
 * A value in a config, read in the shape that its key calls for.
 *
 * @param subject how errors name it, such as {@code tool "report": read}
 * @param line where its key stands
 */
record Setting(String subject, int line, ConfigNode node) {
  ConfigLineException wrong(String problem) {
    return new ConfigLineException(line, subject + " " + problem);
  }

  Setting named(String newSubject) {
    return new Setting(newSubject, line, node);
  }

  /** Runs a step that may refuse the value, and puts the place before its error message. */
  void apply(Runnable step) {
    try {
      step.run();
    } catch (ConfigException e) {
      throw new ConfigLineException(line, subject + ": " + e.getMessage());
    }
  }

  /** Reads a section whose keys Aegis defines. Case, and _ for -, do not matter in them. */
  Map<String, Setting> section(Set<String> known) {
    Map<String, Setting> section = entries(Setting::folded);
    section.forEach(
        (key, value) -> {
          if (!known.contains(key) && !key.startsWith("x-")) {
            throw new ConfigLineException(
                value.line,
                subject + " has an unknown key \"" + key + "\". " + Suggestions.advice(key, known));
          }
        });
    section.keySet().retainAll(known);
    return section;
  }

  static String folded(String key) {
    return key.strip().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  /** Reads a mapping in order, refusing keys that repeat once they are put in this form. */
  Map<String, Setting> entries(UnaryOperator<String> form) {
    Map<String, Setting> entries = new LinkedHashMap<>();
    if (node instanceof ConfigNode.Scalar scalar && scalar.isNull()) {
      return entries;
    }
    if (!(node instanceof ConfigNode.Mapping mapping)) {
      throw wrong("must hold lines of the form \"key: value\", with a space after the colon");
    }
    for (ConfigNode.Entry entry : mapping.entries()) {
      String key = form.apply(entry.key());
      Setting first =
          entries.put(key, new Setting(subject + ": " + key, entry.line(), entry.value()));
      if (first != null) {
        throw new ConfigLineException(
            entry.line(),
            "%s repeats the key \"%s\" of line %d. Keep one".formatted(subject, key, first.line));
      }
    }
    return entries;
  }

  /** Reads a list. One value may stand for a list of one, and nothing for an empty list. */
  List<Setting> items() {
    if (node instanceof ConfigNode.Sequence sequence) {
      return sequence.items().stream()
          .map(item -> new Setting(subject, item.line(), item))
          .toList();
    }
    boolean nothing =
        node instanceof ConfigNode.Scalar scalar && scalar.isNull() && !scalar.text().equals("~");
    return nothing ? List.of() : List.of(this);
  }

  /** Reads one value, exactly as it was written. */
  String text() {
    if (node instanceof ConfigNode.Scalar scalar) {
      if (scalar.plain() && scalar.text().isEmpty()) {
        throw wrong("has no value. Give one, or \"\" for empty text");
      }
      if (scalar.plain() && "\u201C\u201D\u2018\u2019".indexOf(scalar.text().charAt(0)) >= 0) {
        throw wrong("starts with a curly quote, which would be part of the value. Type \" instead");
      }
      return scalar.text();
    }
    throw wrong(
        node instanceof ConfigNode.Mapping
            ? "must be text here. Put it in quotes if it holds { } or a colon, as in \"{name}\""
            : "must be one value here, not a list");
  }

  /** Reads one value where YAML's null could mean either that word or no value at all. */
  String definiteText() {
    String text = text();
    if (node instanceof ConfigNode.Scalar scalar && scalar.isNull()) {
      throw wrong("is null. Remove it, or write \"" + text + "\" in quotes if you mean that text");
    }
    return text;
  }

  boolean isTrue() {
    return switch (folded(text())) {
      case "true", "yes", "on" -> true;
      case "false", "no", "off" -> false;
      default -> throw wrong("must be true or false");
    };
  }

  /** Reads a path, in which a leading {@code ~} is the user's home. */
  Path path() {
    String text = text();
    if (text.isEmpty() || text.indexOf('\0') >= 0) {
      throw wrong("is not a path. Write . for the config's folder");
    }
    try {
      return Path.of(Tilde.expand(text));
    } catch (InvalidPathException e) {
      throw wrong("cannot be spelt in this JVM's locale. Start it with LC_ALL=C.UTF-8");
    }
  }
}
