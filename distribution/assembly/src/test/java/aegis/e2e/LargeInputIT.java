package aegis.e2e;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.CommandResult;
import aegis.e2e.fixture.User;
import aegis.e2e.fixture.UserWorkspace;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** {@code check} and {@code import} of large files, under a heap of 256 MiB. */
class LargeInputIT {
  private static final String SERVER = "\"mcpServers\": {\"a\": {\"command\": \"cat\"}}";

  private UserWorkspace here;

  @BeforeEach
  void enterWorkspace() throws IOException {
    here = UserWorkspace.of(User.BUILDER);
  }

  private CommandResult aegis(String... arguments) throws IOException {
    return here.aegis(arguments).env("AEGIS_JAVA_OPTS", "-Xmx256m").run();
  }

  private static String repeated(int count, String format) {
    return IntStream.range(0, count).mapToObj(format::formatted).collect(joining());
  }

  @Test
  void aThousandTaggedToolsThatShareAFolderGetOneWarningAndShortRows() throws IOException {
    here.require("process").mkdir("out");
    here.write(
        "aegis.yaml",
        "tools:\n" + repeated(1000, "  t%1$d: {command: [cat], write: [out], secrecy: [s%1$d]}\n"));

    CommandResult result = aegis("check").assertStatus(0);

    assertThat(result.stderr()).hasLineCount(1).contains("shared path " + here.path("out"));
    assertThat(result.stderr().length()).isLessThan(1000);
    assertThat(result.stdout()).contains("(the 999 other tools with a write or network grant)");
    assertThat(result.stdout().length()).isLessThan(1000 * 1000);
  }

  @Test
  void aThousandToolsThatCanReadOneSecretGetOneWarning() throws IOException {
    here.require("process").write("keys/token", "sk-12345");
    here.write(
        "aegis.yaml",
        """
        x-keyed: &keyed
          command: [cat]
          network: ["localhost:443"]
          secrets: {TOKEN: {from-file: keys/token, hosts: [localhost]}}
        tools:
        """
            + repeated(500, "  k%1$d: *keyed\n  r%1$d: {command: [cat], read: [keys]}\n"));

    assertThat(aegis("check").assertStatus(0).stderr())
        .hasLineCount(1)
        .contains("tool \"r4\" and others can read", "holds the secret TOKEN");
  }

  @Test
  void aConfigOfTinyValuesIsRefusedWithTheLimit() throws IOException {
    here.write("a.yaml", "tools: {a: {command: [" + "a,".repeat(520_000) + "a]}}");
    here.write("a.json", "{\"x-a\": [" + "{},".repeat(340_000) + "{}]}");

    aegis("check", "--config", "a.yaml").assertComplained(1, "values, counting an alias");
    aegis("check", "--config", "a.json").assertComplained(1, "values, counting an alias");
  }

  @Test
  void importStreamsPastMillionsOfValuesThatItDoesNotNeed() throws IOException {
    Path file =
        here.write("a.json", "{\"history\": [" + "{},".repeat(10_000_000) + "{}], " + SERVER + "}");

    assertThat(aegis("import", "a.json").assertStatus(0).stdout()).contains("mcp: [cat]");
    Files.delete(file);
  }

  @Test
  void importRefusesWhatIsPastALimitAndNamesIt() throws IOException {
    here.write("values.json", "{\"servers\": {\"a\": [" + "{},".repeat(1_000_000) + "{}]}}");
    here.write("servers.json", "{\"servers\": {" + repeated(1001, "\"s%d\": {},") + "}}");
    here.write("keys.json", "{" + repeated(200, "\"%d" + "k".repeat(40_000) + "\": 1,") + "}");
    here.write("deep.json", "[".repeat(100_000));
    try (RandomAccessFile sparse = new RandomAccessFile(here.path("huge.json").toFile(), "rw")) {
      sparse.setLength(1L << 30);
    }

    aegis("import", "values.json").assertComplained(1, "1 MiB of servers");
    aegis("import", "servers.json").assertComplained(1, "1,000 servers");
    aegis("import", "keys.json").assertComplained(1, "4 MiB of long keys");
    aegis("import", "deep.json").assertComplained(1, "1,000 deep");
    aegis("import", "huge.json").assertComplained(1, "64 MiB");
  }
}
