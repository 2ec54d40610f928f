package aegis.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.Distribution;
import aegis.e2e.fixture.ManualPages;
import aegis.e2e.fixture.User;
import aegis.e2e.fixture.UserWorkspace;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

/** A newcomer's first steps, word for word. */
class ReadmeIT {
  private static final String README = "../README.md";

  @Test
  void theExamplesRunFromTheTarball() throws IOException {
    UserWorkspace here = UserWorkspace.of(User.leastPrivileged()).require("process");
    here.write("aegis.yaml", ManualPages.blocks(README, "yaml").get(0));
    String steps =
        ManualPages.blocks(README, "sh").stream()
            .filter(block -> !block.startsWith("./"))
            .collect(Collectors.joining());
    assertThat(here.shell("set -e; PATH=${AEGIS%/*}:$PATH\n" + steps).succeed().stdout())
        .containsSubsequence(
            "+buy coffee\n", "modified  notes/list\n", "notes/list:1:buy coffee\n");
    assertThat(here.path("notes/list")).hasContent("buy coffee");
    assertThat(here.path("out/count")).hasContent("2");
  }

  @Test
  void theTarballHasEachPageThatTheReadmeLinksTo() throws IOException {
    Path home = Distribution.shared().home();
    assertThat(
            Pattern.compile("]\\(([^):#]+)")
                .matcher(Files.readString(home.resolve("README.md")))
                .results())
        .isNotEmpty()
        .allSatisfy(link -> assertThat(home.resolve(link.group(1))).isNotEmptyFile());
  }
}
