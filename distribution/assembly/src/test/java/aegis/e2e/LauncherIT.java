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
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code bin/aegis}, and the parts of the command line that need no rung. */
class LauncherIT {
  private static final String VERSION_LINE = "aegis " + Distribution.VERSION + "\n";

  private UserWorkspace here;

  @BeforeEach
  void enterWorkspace() throws IOException {
    here = UserWorkspace.of(User.BUILDER);
  }

  @Test
  void startsThroughAChainOfRelativeLinks() throws IOException {
    Files.createSymbolicLink(
        here.path("first"), here.folder().relativize(here.distribution().launcher()));
    Files.createSymbolicLink(here.mkdir("my bin").resolve("aegis"), Path.of("../first"));
    here.command("my bin/aegis", "--version").run().assertPrinted(VERSION_LINE);
  }

  @Test
  void aCopyOfTheLauncherSaysToLinkInstead() throws IOException {
    Files.copy(here.distribution().launcher(), here.mkdir("bin").resolve("aegis"));
    here.command("bin/aegis", "--version").run().assertComplained(125, "lib is missing", "Link");
  }

  @Test
  void passesOverAJavaThatIsTooOld() throws IOException {
    here.write("old/bin/java", "#!/bin/sh\necho 'openjdk version \"1.8.0_392\"' >&2; exit 1\n");
    String path = Path.of(System.getProperty("java.home"), "bin") + ":" + Live.PATH;
    here.aegis("--version")
        .env("JAVA_HOME", here.path("old"))
        .env("PATH", path)
        .run()
        .assertPrinted(VERSION_LINE);
  }

  @Test
  void theJvmTakesTheCallersOptionsAndKeepsOffStdout() throws IOException {
    CommandResult result =
        here.aegis("--version")
            .env("JAVA_OPTS", "-Xmx99m -XX:+PrintCommandLineFlags")
            .env("AEGIS_JAVA_OPTS", "-Xmx64m")
            .succeed();
    assertThat(result.stdout()).isEqualTo(VERSION_LINE);
    assertThat(result.stderr()).contains("MaxHeapSize=" + (64 << 20));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"run", "call", "check", "doctor", "demo", "conform", "bundle", "completion"})
  void eachCommandIsListedAndHasHelp(String command) throws IOException {
    assertThat(here.aegis("--help").succeed().stdout()).contains("\n  " + command + " ");
    assertThat(here.aegis(command, "--help").succeed().stdout())
        .startsWith("Usage: aegis " + command);
  }

  @Test
  void withNoCommandItPrintsTheUsageAndFails() throws IOException {
    assertThat(here.aegis().run().assertStatus(2).stderr()).startsWith("Usage: aegis");
  }

  @Test
  void aMisspeltCommandGetsASuggestion() throws IOException {
    here.aegis("docter").run().assertComplained(2, "Did you mean doctor");
  }

  @Test
  void theCompletionScriptCompletesCommandsAndFlags() throws IOException {
    here.shell(
            """
            source <("$AEGIS" completion)
            try() {
              COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)) COMP_LINE="$*"
              _complete_aegis 2>/dev/null; echo "${COMPREPLY[*]}"
            }
            try aegis doc; try aegis run --mem
            """)
        .run()
        .assertPrinted("doctor\n--memory\n");
  }

  @ParameterizedTest
  @CsvSource({
    "JAVA_OPTS, -Xmx64m, Serial",
    "JAVA_OPTS, -XX:+UseG1GC, G1",
    "AEGIS_JAVA_OPTS, -Xmx64m -XX:+UseParallelGC, Parallel",
    "JAVA_TOOL_OPTIONS, -XX:+UseParallelGC, Parallel",
    "JDK_JAVA_OPTIONS, -XX:+UseParallelGC, Parallel",
    "_JAVA_OPTIONS, -XX:+UseParallelGC, Parallel",
    "JAVA_OPTS, @options, Parallel",
    "JAVA_OPTS, -XX:VMOptionsFile=options, Parallel"
  })
  void theCollectorIsSerialUnlessTheCallerChoosesAnother(
      String variable, String options, String collector) throws IOException {
    here.write("options", "-XX:+UseParallelGC\n");
    CommandResult result =
        here.aegis("--version").env(variable, options + " -XX:+PrintCommandLineFlags").succeed();
    assertThat(result.stdout()).isEqualTo(VERSION_LINE);
    assertThat(result.stderr())
        .contains("-XX:+Use" + collector + "GC")
        .as("the flags that Java 26 deprecates")
        .doesNotContain("ActAsServerClassMachine");
  }

  @Test
  void theLogIsSilentUnlessALevelIsNamed() throws IOException {
    assertThat(here.aegis("doctor").succeed().stderr()).isEmpty();
    assertThat(here.aegis("doctor").env("AEGIS_LOG", "debug").succeed().stderr()).contains("DEBUG");
    here.aegis("doctor").env("AEGIS_LOG", "loud").run().assertComplained(1, "AEGIS_LOG", "debug");
  }
}
