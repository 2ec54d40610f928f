package aegis.host.resolve;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import aegis.host.config.Tool;
import aegis.host.text.Suggestions;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A command with placeholders for arguments. A value stays inside its word, and is never an option.
 */
final class CommandTemplate {
  private static final Pattern PLACE = Pattern.compile("\\{([A-Za-z_][A-Za-z0-9_-]*)\\}");

  private final List<String> words;
  private final Map<String, ParameterSchema> parameters = new LinkedHashMap<>();

  CommandTemplate(Tool tool, List<String> words) {
    this.words = words;
    tool.parameters()
        .forEach(
            (name, schema) -> {
              String key = "parameters." + name;
              String subject = "parameters: " + name + " ";
              String place = "{" + name + "}";
              if (words.get(0).contains(place)) {
                throw ToolErrors.about(
                    tool, key, subject + "would choose the program. Use it in a later word");
              }
              if (words.stream().noneMatch(word -> word.contains(place))) {
                throw ToolErrors.about(
                    tool, key, subject + "is not used. Put \"" + place + "\" in the command");
              }
              try {
                parameters.put(name, new ParameterSchema(name, schema));
              } catch (IllegalArgumentException e) {
                throw ToolErrors.about(
                    tool, key, subject + "has an unsound JSON Schema: " + e.getMessage());
              }
            });
  }

  List<String> words() {
    return words;
  }

  /** Returns the words that look like a placeholder but name no parameter. */
  List<String> undeclared() {
    return words.stream()
        .map(PLACE::matcher)
        .filter(word -> word.matches() && !parameters.containsKey(word.group(1)))
        .map(Matcher::group)
        .toList();
  }

  /**
   * Fills in the arguments, or throws {@link IllegalArgumentException} with a message for the
   * agent.
   */
  List<String> expand(Map<String, String> arguments) {
    for (String name : arguments.keySet()) {
      if (!parameters.containsKey(name)) {
        throw new IllegalArgumentException(
            "the tool has no parameter \"%s\". %s"
                .formatted(name, Suggestions.advice(name, parameters.keySet())));
      }
    }
    Map<String, String> values = new HashMap<>();
    parameters.forEach((name, parameter) -> values.put(name, value(name, parameter, arguments)));
    List<String> command = new ArrayList<>();
    boolean afterOptions = false;
    for (String word : words) {
      command.add(fill(word, values, afterOptions));
      afterOptions |= word.equals("--");
    }
    return command;
  }

  private static String value(
      String name, ParameterSchema parameter, Map<String, String> arguments) {
    String value =
        Optional.ofNullable(arguments.get(name))
            .or(parameter::fallback)
            .orElseThrow(
                () -> new IllegalArgumentException("the argument \"" + name + "\" is missing"));
    if (value.indexOf('\0') >= 0) {
      throw new IllegalArgumentException("the argument \"" + name + "\" holds a NUL character");
    }
    if (!UTF_8.newEncoder().canEncode(value)) {
      throw new IllegalArgumentException("the argument \"" + name + "\" is not valid Unicode");
    }
    parameter.check(value);
    return value;
  }

  private String fill(String word, Map<String, String> values, boolean afterOptions) {
    StringBuilder filled = new StringBuilder();
    Matcher place = PLACE.matcher(word);
    int end = 0;
    while (place.find()) {
      String name = place.group(1);
      String value = values.get(name);
      if (value == null) {
        continue;
      }
      filled.append(word, end, place.start());
      if (filled.isEmpty()
          && value.startsWith("-")
          && !afterOptions
          && !requireNonNull(parameters.get(name)).lists(value)) {
        throw new IllegalArgumentException(
            "the argument \""
                + name
                + "\" starts with a dash, so the tool could take it for an option");
      }
      filled.append(value);
      end = place.end();
    }
    return filled.append(word, end, word.length()).toString();
  }
}
