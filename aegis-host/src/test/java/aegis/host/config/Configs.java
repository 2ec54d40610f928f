package aegis.host.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;

/** Reads configs from text, and spells out all that they mean so that two can be compared. */
final class Configs {
  static final Path FILE = Path.of("/project/aegis.yaml");
  static final Path JSON_FILE = Path.of("/project/aegis.json");

  private Configs() {}

  static Config parse(String text) {
    return Config.parse(FILE, text.getBytes(UTF_8));
  }

  /** Reads a tool {@code t} whose first setting is on line 4, after its command. */
  static Tool toolWith(String settings) {
    return parse("tools:\n  t:\n    command: [wc]\n" + settings.indent(4)).tool("t");
  }

  static String meaning(Config config) {
    return config.tools().stream()
        .map(
            tool ->
                List.of(
                    tool.name(),
                    tool.description(),
                    tool.command().stream().map(word -> "<" + word + ">").toList(),
                    tool.rungs(),
                    tool.options(),
                    tool.image(),
                    tool.readable(),
                    tool.writable(),
                    tool.variables(),
                    tool.hostVariables(),
                    tool.parameters(),
                    tool.limits(),
                    tool.label(),
                    tool.commandFor("riscv64"),
                    tool.isMcp(),
                    tool.prefix(),
                    tool.allowed(),
                    tool.network(),
                    tool.secrets().stream()
                        .map(
                            s -> List.of(s.name(), s.variable(), s.file(), s.hosts(), s.requests()))
                        .toList(),
                    tool.warm(),
                    tool.cleared(),
                    tool.refusedTaints()))
        .map(List::toString)
        .collect(Collectors.joining("\n"));
  }
}
