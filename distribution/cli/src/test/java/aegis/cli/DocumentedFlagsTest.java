package aegis.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import picocli.CommandLine;

/**
 * Compares the flags with the manual, so that none is removed by accident or added undocumented.
 */
class DocumentedFlagsTest {
  private static List<String> matches(String pattern, String text) {
    return Pattern.compile(pattern).matcher(text).results().map(match -> match.group(1)).toList();
  }

  @Test
  void theCommandsAndFlagsAreThoseOfTheManual() throws IOException {
    Map<String, Set<String>> documented = new TreeMap<>();
    String manual = Files.readString(Path.of("../../docs/cli.md"));
    for (String section : matches("(?ms)^## ([a-z].*?)(?=^## )", manual)) {
      documented.put(
          section.substring(0, section.indexOf('\n')),
          new TreeSet<>(matches("(?m)^\\| `(--[a-z-]+)", section)));
    }

    // The sections on learn and workspace refer to the flags of run.
    Set<String> grants = new TreeSet<>(documented.get("run"));
    grants.removeAll(Set.of("--json", "--tty"));
    documented.get("workspace").addAll(grants);
    grants.removeAll(Set.of("--stage", "--publish", "--disk", "--idle"));
    documented.get("learn").addAll(grants);

    Map<String, Set<String>> actual = new TreeMap<>();
    for (CommandLine command : Main.parser(List.of()).getSubcommands().values()) {
      Set<String> flags = new TreeSet<>(command.getCommandSpec().optionsMap().keySet());
      command
          .getSubcommands()
          .values()
          .forEach(action -> flags.addAll(action.getCommandSpec().optionsMap().keySet()));
      flags.removeIf(flag -> !flag.startsWith("--") || flag.equals("--help"));
      actual.put(command.getCommandName(), flags);
    }
    actual.remove("help");

    assertThat(actual).isEqualTo(documented);
  }
}
