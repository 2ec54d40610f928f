package aegis.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.CommandResult;
import aegis.e2e.fixture.User;
import aegis.e2e.fixture.UserWorkspace;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Text from elsewhere is shown escaped in all of Aegis's own output. */
class ControlCodesIT {
  /** An escape sequence, a bell, DEL, CSI, a change of direction, and two forged lines. */
  static final String TEXT = "a\033[8m\007\177\233" + (char) 0x202E + "\rFORGED\nFORGED";

  private static final String SHOWN = "a\\u001b[8m\\u0007\\u007f\\u009b\\u202e";

  private UserWorkspace here;
  private String quoted;

  @BeforeEach
  void enterWorkspace() throws IOException {
    here = UserWorkspace.of(User.BUILDER);
    quoted =
        JsonMapper.builder()
            .enable(JsonWriteFeature.ESCAPE_NON_ASCII)
            .build()
            .writeValueAsString(TEXT)
            .replace("\177", "\\u007f");
  }

  private static CommandResult assertEscaped(CommandResult result) {
    assertThat(result.stdout() + result.stderr())
        .as("%s", result)
        .containsIgnoringCase(SHOWN)
        .doesNotContainPattern("[\\p{Cc}\\p{Cf}&&[^\\n\\t]]")
        .doesNotContainPattern("(?m)^FORGED");
    return result;
  }

  @Test
  void checkEscapesArgumentsPathsAndErrors() throws IOException {
    here.require("process").mkdir(TEXT);
    here.write(
        "aegis.yaml",
        """
        tools:
          shown: {command: [echo, %1$s], write: [%1$s], secrecy: [hr]}
          sharing: {command: [cat], read: [%1$s]}
          broken: {command: [cat], read: ["absent\\n  write  /\\naegis: fine"]}
        """
            .formatted(quoted));

    CommandResult result = assertEscaped(here.aegis("check").run().assertStatus(1));
    assertThat(result.stdout()).contains("echo '" + SHOWN + "\\rFORGED\\nFORGED'\n");
    assertThat(result.stderr())
        .contains("shared path " + here.path(SHOWN), "absent\n  | write  /\n  | fine");
  }

  @Test
  void usageErrorsAndFileNamesAreEscaped() throws IOException {
    assertEscaped(here.aegis(TEXT).run().assertStatus(2));
    assertEscaped(here.aegis("help", TEXT).run().assertStatus(2));
    assertEscaped(here.aegis("serve", "--config", TEXT).run().assertStatus(1));
    assertEscaped(here.aegis("bundle", "--rungs", "process", TEXT).succeed());
  }

  @Test
  void importEscapesItsConfigAndItsNotes() throws IOException {
    here.write(
        "client.json",
        "{\"mcpServers\": {%1$s: {}, \"b\": {\"command\": \"echo\", \"args\": [%1$s]}}}"
            .formatted(quoted));

    assertEscaped(here.aegis("import", "client.json").succeed());
  }

  @Test
  void aToolsOwnOutputIsUntouchedAndItsJsonKeepsTheValue() throws IOException {
    here.require("process");
    String script = "printf %s \"$0\"; printf %s \"$0\" >&2";
    CommandResult relayed = here.aegis("run", "--", "sh", "-c", script, TEXT).succeed();
    assertThat(relayed.stdout()).isEqualTo(TEXT).isEqualTo(relayed.stderr());

    CommandResult json = assertEscaped(here.aegis("run", "--json", "printf", "%s", TEXT).succeed());
    assertThat(json.json().path("stdout").asText()).isEqualTo(TEXT);
  }

  @Test
  void aServersLastWordsAreEscaped() throws IOException {
    here.require("process")
        .write(
            "aegis.yaml", "tools: {s: {mcp: [sh, -c, 'echo \"$0\" >&2', %s]}}".formatted(quoted));

    assertEscaped(here.aegis("pins", "show", "s").run().assertStatus(1));
  }

  @Test
  void auditEscapesRecordsAndDamagedLines() throws IOException {
    here = here.require("process").withOwnState();
    here.aegis("run", "true").succeed();
    here.shell(
            "printf '{\"tool\":%s}\\n"
                + "%s\\n"
                + "' \"$A\" \"$B\" | tee -a \"$AEGIS_STATE\"/audit-*/*.jsonl")
        .env("A", quoted)
        .env("B", TEXT.substring(0, TEXT.indexOf('\n')))
        .succeed();

    assertEscaped(here.aegis("audit").succeed());
    assertEscaped(here.aegis("audit", "--json").succeed());
  }

  @Test
  void whatAJarOrARungSaysIsEscapedInTablesJsonAndTheLog() throws IOException {
    Path plugins = here.mkdir("plugins");
    PluginJars.withRung(plugins.resolve("garbled.jar"), GarbledRung.class);
    Files.createFile(plugins.resolve(TEXT + ".jar"));

    for (String command : new String[] {"doctor", "demo", "doctor --json"}) {
      CommandResult result =
          here.aegis(command.split(" ", -1))
              .env("AEGIS_PLUGINS", plugins)
              .env("AEGIS_TEST_ABSENT", 1)
              .run();
      assertThat(assertEscaped(result).stdout()).containsIgnoringCase(SHOWN);
    }
    assertEscaped(
        here.aegis("conform", "garbled", "--only", "environment:")
            .env("AEGIS_PLUGINS", plugins)
            .run()
            .assertStatus(1));
    CommandResult logged =
        here.aegis("run", "--rung", "garbled", "true")
            .env("AEGIS_PLUGINS", plugins)
            .env("AEGIS_LOG", "debug")
            .run();
    assertThat(assertEscaped(logged).stderr())
        .contains("IllegalStateException: " + SHOWN, "\n\tat ");
  }
}
