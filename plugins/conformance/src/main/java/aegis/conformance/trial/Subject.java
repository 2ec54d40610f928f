package aegis.conformance.trial;

import aegis.host.config.Tool;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** The rung under test. */
public record Subject(Path plugins, String rung, Map<String, String> options) {
  /** Reads what {@link #words} wrote. */
  public static Subject parse(List<String> words) {
    Map<String, String> options = new TreeMap<>();
    for (int i = 2; i < words.size(); i += 2) {
      options.put(words.get(i), words.get(i + 1));
    }
    return new Subject(Path.of(words.get(0)), words.get(1), options);
  }

  List<String> words() {
    List<String> words = new ArrayList<>(List.of(plugins.toString(), rung));
    options.forEach((key, value) -> Collections.addAll(words, key, value));
    return words;
  }

  Tool.Builder tool(List<String> command, Path directory) {
    Tool.Builder tool =
        Tool.builder("conformance").command(command).rung(rung).directory(directory);
    options.forEach((key, value) -> tool.option(rung, key, value));
    return tool;
  }
}
