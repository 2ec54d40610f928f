package aegis.conformance.harness;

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
 * @param image the container image that every tool runs in, or an empty string for the system's
 *     files
 */
public record RungUnderTest(Path plugins, String rung, String image, Map<String, String> options) {
  /** Parses the list that {@link #arguments} returns. */
  public static RungUnderTest parse(List<String> arguments) {
    Map<String, String> options = new TreeMap<>();
    for (int i = 3; i < arguments.size(); i += 2) {
      options.put(arguments.get(i), arguments.get(i + 1));
    }
    return new RungUnderTest(
        Path.of(arguments.get(0)), arguments.get(1), arguments.get(2), options);
  }

  List<String> arguments() {
    List<String> arguments = new ArrayList<>(List.of(plugins.toString(), rung, image));
    options.forEach((key, value) -> Collections.addAll(arguments, key, value));
    return arguments;
  }

  /**
   * Returns a tool that runs one of the kit's own programs. {@code others} has that program's
   * builds for other architectures.
   */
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
