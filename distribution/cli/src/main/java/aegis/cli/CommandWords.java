package aegis.cli;

import aegis.host.config.ConfigException;
import aegis.host.config.Tool;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import picocli.CommandLine.Parameters;

/** The command at the end of {@code run} and {@code learn}. */
final class CommandWords {
  @Parameters(
      paramLabel = "COMMAND",
      description =
          "The program and its arguments. No shell sees them. With --image, by default the image's"
              + " own.")
  private List<String> words = new ArrayList<>();

  void set(List<String> all) {
    words.addAll(all);
  }

  /** Starts a tool that is named after the program, or else after the image. */
  Tool.Builder builder(Optional<String> image) {
    if (!words.isEmpty()) {
      return Tool.builder(ToolFlags.nameOf(words.get(0))).command(words);
    }
    String name =
        image.orElseThrow(
            () ->
                new ConfigException(
                    "Missing required parameter: 'COMMAND'. See: aegis run --help"));
    return Tool.builder(ToolFlags.nameOf(name.replaceFirst("(:[^/@]*)?(@.*)?$", ""))).image(name);
  }
}
