package aegis.conformance.trial;

import aegis.host.config.Tool;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * The rung under test.
 *
 * @param image what every tool runs in, or an empty string for the system's files
 */
public record RungUnderTest(Path plugins, String rung, String image, Map<String, String> options) {
  /** Reads what {@link #words} wrote. */
  public static RungUnderTest parse(List<String> words) {
    Map<String, String> options = new TreeMap<>();
    for (int i = 3; i < words.size(); i += 2) {
      options.put(words.get(i), words.get(i + 1));
    }
    return new RungUnderTest(Path.of(words.get(0)), words.get(1), words.get(2), options);
  }

  List<String> words() {
    List<String> words = new ArrayList<>(List.of(plugins.toString(), rung, image));
    options.forEach((key, value) -> Collections.addAll(words, key, value));
    return words;
  }

  /** Returns a tool that is one of the kit's own files. Takes its builds for other machines too. */
  Tool.Builder tool(
      Path program, Map<String, Path> others, List<String> arguments, Path directory) {
    Tool.Builder tool = onSystem(command(program, arguments, directory), directory);
    others.forEach(
        (machine, file) -> tool.commandFor(machine, command(file, arguments, directory)));
    return image.isEmpty() ? tool : tool.image(image);
  }

  private List<String> command(Path program, List<String> arguments, Path directory) {
    // Under an image, an absolute path would name the image's file.
    String name = image.isEmpty() ? program.toString() : "./" + directory.relativize(program);
    return Stream.concat(Stream.of(name), arguments.stream()).toList();
  }

  Tool.Builder onSystem(List<String> command, Path directory) {
    Tool.Builder tool =
        Tool.builder("conformance").warm(0).command(command).rung(rung).directory(directory);
    options.forEach((key, value) -> tool.option(rung, key, value));
    return tool;
  }
}
