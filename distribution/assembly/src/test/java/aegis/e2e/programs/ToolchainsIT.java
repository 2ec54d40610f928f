package aegis.e2e.programs;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.Live;
import aegis.e2e.fixture.ManualPages;
import aegis.e2e.fixture.UserWorkspace;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Each recipe of the manual gives the same result on each rung as its command does unconfined. */
class ToolchainsIT {
  private static final List<String> PROJECTS =
      List.of("git", "make", "maven", "npm", "python", "cargo", "sqlite", "gdb", "chromium");
  private static final List<String> QUICK = List.of("git", "make", "sqlite", "gdb");
  private static final Map<String, String> UNCONFINED = new HashMap<>();

  /** The scripts {@code compare} may read what the command printed. */
  private static final String THEN_COMPARE =
      """
      export OUTPUT=$PWD/.output
      (%s) >"$OUTPUT" 2>&1 </dev/null || { cat "$OUTPUT" >&2; exit 1; }
      sh -e compare
      """;

  static Stream<Arguments> recipes() throws IOException {
    List<String> recipes = ManualPages.blocks("recipes.md", "sh");
    assertThat(recipes).hasSameSizeAs(PROJECTS);
    String rungs = System.getProperty("aegis.rungs", "process,container,gvisor,microvm-emulated");
    return Stream.of(rungs.split(",", -1))
        .flatMap(
            rung ->
                (rung.equals("microvm-emulated") ? QUICK : PROJECTS)
                    .stream()
                        .map(
                            name ->
                                Arguments.of(
                                    name, rung, recipes.get(PROJECTS.indexOf(name)).strip())));
  }

  @ParameterizedTest(name = "{0} on {1}")
  @MethodSource("recipes")
  void aRecipeGivesTheSameResultAsItsCommandUnconfined(String name, String rung, String recipe)
      throws IOException {
    String command = recipe.substring(recipe.indexOf(" -- ") + " -- ".length());
    Live.program(command.substring(0, (command + " ").indexOf(' ')));
    UserWorkspace.of(SampleProjects.USER).require(rung);
    if (!UNCONFINED.containsKey(name)) {
      // Maven finds the home by the user's account, not by HOME.
      UNCONFINED.put(name, resultOf(name, "export MAVEN_OPTS=-Duser.home=$HOME; " + command));
    }

    String confined = resultOf(name, recipe.replace("aegis run", "\"$AEGIS\" run --rung " + rung));

    assertThat(confined).isNotBlank().isEqualTo(UNCONFINED.get(name));
  }

  private static String resultOf(String project, String command) throws IOException {
    return SampleProjects.shell(SampleProjects.copy(project), THEN_COMPARE.formatted(command))
        .succeed()
        .stdout();
  }
}
