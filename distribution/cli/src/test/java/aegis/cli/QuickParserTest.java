package aegis.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.Tag;
import net.jqwik.api.statistics.Statistics;
import org.junit.jupiter.api.Test;
import picocli.CommandLine;

class QuickParserTest {
  private static void assertSameAsPicocli(List<String> arguments) {
    Object expected =
        Main.parser(arguments)
            .parseArgs(arguments.toArray(String[]::new))
            .subcommand()
            .commandSpec()
            .userObject();
    assertThat(QuickParser.parse(arguments).orElseThrow())
        .usingRecursiveComparison()
        .withStrictTypeChecking()
        .isEqualTo(expected);
  }

  /** Mostly well-formed command lines, with each flag that picocli knows, and odd words. */
  private static Arbitrary<List<String>> commandLines(String command) {
    CommandLine parser = Main.parser(List.of(command)).getSubcommands().get(command);
    Arbitrary<String> flags = Arbitraries.of(parser.getCommandSpec().optionsMap().keySet());
    Arbitrary<String> values =
        Arbitraries.of(
            "a",
            "b/../c/",
            "a,b",
            "K=V",
            "two words",
            "\"a\"",
            "@pom.xml",
            "${sys:user.home}",
            "$$",
            "run",
            "help",
            "true",
            " ",
            "",
            "-",
            "--",
            "-1",
            "--json",
            "--read=x");
    Arbitrary<List<String>> flag =
        Combinators.combine(flags, values)
            .as((name, value) -> name.equals("--json") ? List.of(name) : List.of(name, value));
    Arbitrary<List<String>> words =
        Arbitraries.oneOf(values, Arbitraries.just("--")).list().ofMaxSize(3);
    return Combinators.combine(values, flag.list().ofMaxSize(3), words)
        .as(
            (tool, options, rest) -> {
              List<String> line = new ArrayList<>(List.of(command));
              if (command.equals("call")) {
                line.add(tool);
              }
              options.forEach(line::addAll);
              line.addAll(rest);
              return line;
            });
  }

  @Provide
  Arbitrary<List<String>> commandLines() {
    return Arbitraries.oneOf(commandLines("run"), commandLines("call"));
  }

  @Property(seed = "1", tries = 3000)
  @Tag("slow")
  void whatItAcceptsMeansTheSameToPicocli(@ForAll("commandLines") List<String> arguments) {
    boolean isAccepted = QuickParser.parse(arguments).isPresent();
    Statistics.collect(isAccepted);
    Statistics.coverage(cases -> cases.check(true).count(n -> n > 200));
    if (isAccepted) {
      assertSameAsPicocli(arguments);
    }
  }

  @Test
  void itAcceptsTheUsualCommandLines() {
    for (String line :
        List.of(
            "run -- true",
            "run ls -l --json",
            "run --json --rung gvisor --read a --read b --write c --hide d --home e --cwd f --env A"
                + " --option k=v --network h:1 --image i --time 1s --memory 1GiB --processes 2"
                + " --cpus 3 --output 4 -- cat -- -n",
            "call echo --config a.yaml --arg a=1 --arg b=2 --json")) {
      assertSameAsPicocli(List.of(line.split(" ", -1)));
    }
  }

  @Test
  void itLeavesHelpAndMistakesToPicocli() {
    for (String line :
        List.of(
            "run --help",
            "run --time 1s --time 2s true",
            "run --read",
            "run --raed a true",
            "call a b",
            "check")) {
      assertThat(QuickParser.parse(List.of(line.split(" ", -1)))).as(line).isEmpty();
    }
  }
}
