package aegis.cli;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.host.config.Tool;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.From;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.Size;
import org.junit.jupiter.api.Test;

class CommandLineTest {
  private static Tool toolOf(List<String> arguments) {
    RunCommand run =
        Main.parser(arguments)
            .parseArgs(arguments.toArray(String[]::new))
            .subcommand()
            .commandSpec()
            .commandLine()
            .getCommand();
    return run.tool(Path.of(""));
  }

  @Provide
  Arbitrary<String> word() {
    return Arbitraries.oneOf(
        Arbitraries.of(
            "--",
            "-",
            "-h",
            "--help",
            "--json",
            "--read",
            "--write=/",
            "run",
            "help",
            "@pom.xml",
            "\"a\"",
            "${sys:user.home}",
            ""),
        Arbitraries.strings().ofMaxLength(8).excludeChars('\0'));
  }

  @Property(seed = "1")
  void everyArgumentAfterTheProgramGoesToTheTool(
      @ForAll boolean dashes, @ForAll @Size(max = 6) List<@From("word") String> words) {
    List<String> command = Stream.concat(Stream.of("echo"), words.stream()).toList();
    List<String> start = dashes ? List.of("run", "--") : List.of("run");
    Tool tool = toolOf(Stream.concat(start.stream(), command.stream()).toList());
    assertThat(tool.command()).isEqualTo(command);
    assertThat(tool.writable()).isEmpty();
  }

  @Property(seed = "2")
  void anyProgramGetsANameThatIsValidInATaint(@ForAll("word") String name) {
    Tool tool = toolOf(List.of("run", "--", "./" + name));
    assertThat(tool.label().taints()).containsExactly("tool:" + tool.name());
  }

  @Property(seed = "3")
  void aValueIsKeptWhateverItHolds(@ForAll("word") String value) {
    assertThat(toolOf(List.of("run", "--env", "A=" + value + "=", "true")).variables())
        .isEqualTo(Map.of("A", value + "="));
  }

  @Test
  void anOptionGoesToEveryChosenRungUnlessItNamesOne() {
    Tool tool =
        toolOf(
            List.of(
                "run",
                "--rung",
                "a,b",
                "--rung",
                "C",
                "--option",
                "x=1",
                "--option",
                "c.y=2",
                "true"));
    assertThat(tool.options())
        .isEqualTo(
            Map.of("a", Map.of("x", "1"), "b", Map.of("x", "1"), "c", Map.of("x", "1", "y", "2")));
  }

  @Test
  void eachLimitFlagSetsItsOwnLimit() {
    Tool tool =
        toolOf(
            List.of(
                "run --time 5s --memory 256MiB --processes 64 --cpus 0.5 --output 1MiB true"
                    .split(" ")));
    assertThat(tool.limits())
        .hasToString("time 5s, memory 256MiB, processes 64, cpus 0.5, output 1MiB");
  }
}
