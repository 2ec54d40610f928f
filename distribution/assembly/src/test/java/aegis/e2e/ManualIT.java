package aegis.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.CommandResult;
import aegis.e2e.fixture.Distribution;
import aegis.e2e.fixture.Live;
import aegis.e2e.fixture.User;
import aegis.e2e.fixture.UserWorkspace;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The manual's examples do what it says, for a user who is not root. */
class ManualIT {
  /**
   * An example of Java may use a host, and a capability with a parameter, a file and a variable.
   */
  private static final String AROUND_AN_EXAMPLE =
      """
      class Example%d {
        Aegis aegis = Main.aegis;
        Capability capability = aegis.grant(Config.read(Path.of("aegis.yaml")).tool("search")).capability();
        void run() throws Exception {
          %s
        }
      }
      """;

  private static final String AROUND_ALL =
      """
      import aegis.api.*;
      import aegis.host.*;
      import aegis.host.config.*;
      import aegis.workspace.*;
      import java.nio.charset.StandardCharsets;
      import java.nio.file.Path;
      import java.time.Duration;
      import java.util.*;

      class Main {
        static Aegis aegis;
        public static void main(String[] arguments) throws Exception {
          %s
        }
      }
      """;

  private static final String ONE_RUN =
      "try (Aegis host = Aegis.builder().build()) { aegis = host; new Example%d().run(); }"
          + " System.out.print('\\0');";

  private UserWorkspace here;

  @BeforeEach
  void enterWorkspace() throws IOException {
    here = UserWorkspace.of(User.leastPrivileged()).require("process");
  }

  private static List<String> blocks(String page, String language) throws IOException {
    List<String> blocks = matches("(?ms)^```" + language + "\n(.*?)^```", read("docs/" + page));
    assertThat(blocks).isNotEmpty();
    return blocks;
  }

  private static String read(String file) throws IOException {
    return Files.readString(Distribution.CHECKOUT.resolve(file));
  }

  private static List<String> matches(String pattern, String text) {
    return Pattern.compile(pattern).matcher(text).results().map(match -> match.group(1)).toList();
  }

  /** In the output that the manual shows, three dots stand for any text. */
  @ParameterizedTest
  @ValueSource(strings = {"cli.md", "workspaces.md"})
  void eachCommandPrintsWhatTheManualShows(String page) throws IOException {
    String path = here.distribution().launcher().getParent() + ":" + Live.PATH;
    String transcript = String.join("", blocks(page, "console"));
    for (String step : transcript.substring(2).split("(?m)^\\$ ", -1)) {
      String[] parts = step.split("\n", 2);
      String shown = "\\Q" + parts[1].replace("...", "\\E.*\\Q") + "\\E";

      CommandResult result = here.shell("exec 2>&1; " + parts[0]).env("PATH", path).run();

      assertThat(result.stdout()).as(parts[0]).matches("(?s)" + shown);
    }
  }

  @Test
  void eachExampleOfJavaRunsAndPrintsWhatItsCommentsSay() throws IOException {
    List<String> examples = new ArrayList<>(blocks("embedding.md", "java"));
    examples.addAll(blocks("workspaces.md", "java"));
    here.write("docs/public/notes.txt", "TODO\n");
    here.write(
        "aegis.yaml",
        """
        tools:
          search:
            command: [grep, -r, --, "{pattern}", docs, "-"]
            parameters: {pattern: {type: string, default: line}}
            read: [docs]
            env: {TZ: UTC}
        """);
    Files.createSymbolicLink(here.path("plugins"), here.distribution().plugins());
    here.write("Main.java", program(examples));
    Path home = here.distribution().home();

    String[] outputs =
        here.command("java", "-cp", home + "/lib/*:" + home + "/plugins/*", "Main.java")
            .env("JDK_JAVA_OPTIONS", "-XX:TieredStopAtLevel=1")
            .succeed()
            .stdout()
            .split("\0", -1);

    assertThat(outputs).hasSize(examples.size() + 1);
    for (int i = 0; i < examples.size(); i++) {
      for (String promised : matches("// prints (.*)", examples.get(i))) {
        assertThat(outputs[i]).as(examples.get(i)).contains(promised);
      }
    }
  }

  private static String program(List<String> examples) {
    StringBuilder runs = new StringBuilder();
    StringBuilder classes = new StringBuilder();
    for (int i = 0; i < examples.size(); i++) {
      runs.append(ONE_RUN.formatted(i));
      classes.append(AROUND_AN_EXAMPLE.formatted(i, examples.get(i)));
    }
    return AROUND_ALL.formatted(runs) + classes;
  }

  @Test
  void theDependenciesThatItShowsAreThoseOfAnExampleThatIsBuilt() throws IOException {
    String shown = blocks("embedding.md", "xml").get(0).replaceAll("</dependencies>\\s*$", "");

    assertThat(read("distribution/examples/langchain4j/pom.xml"))
        .containsIgnoringWhitespaces(shown);
  }
}
