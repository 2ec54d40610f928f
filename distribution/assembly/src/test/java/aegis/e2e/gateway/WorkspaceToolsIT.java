package aegis.e2e.gateway;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.UserWorkspace;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The tools of a workspace, as a model meets them. */
class WorkspaceToolsIT {
  private static final String CONFIG =
      "tools: {dev: {workspace: true, stage: [project], cwd: project, hide: [project/.env]}}";

  private UserWorkspace here;

  @BeforeEach
  void configure() throws IOException {
    here = GatewayFixtures.workspace();
    here.write("project/.env", "hidden");
    here.write("project/src/file", "text\n");
    here.write("outside", "ungranted");
    here.write("aegis.yaml", CONFIG);
  }

  private ScriptedStdioClient connect() throws IOException {
    return ScriptedStdioClient.of(here, ScriptedClient.Era.LEGACY);
  }

  private static String shell(ScriptedClient client, String command) {
    return client.call(
        "dev__shell", JsonNodeFactory.instance.objectNode().put("command", command).toString());
  }

  private List<String> kept() throws IOException {
    return here.aegis("workspace", "list", "--json").succeed().json().findValuesAsText("name");
  }

  @Test
  void theShellKeepsItsStateThroughAnExitATimeoutAndACancellation() throws IOException {
    try (ScriptedStdioClient client = connect()) {
      assertThat(
              shell(
                  client,
                  "cd src; plain='a b'; export EXPORTED=$'c\\n"
                      + "'; list=(1 2); f() { echo function; }; unset LANG; set -e; exit 3"))
          .contains("exit code 3");
      assertThat(client.call("dev__shell", "{command: 'echo so far; sleep 600', timeout: 1}"))
          .contains("so far", "time limit of 1s");
      int cancelled = client.beginCall("dev__shell", "{command: 'echo $$ >~/pid; sleep 600'}");
      shell(client, "until [ -s ~/pid ]; do sleep 0.1; done");
      client.cancel(cancelled);

      assertThat(
              shell(
                  client,
                  "while kill -0 $(cat ~/pid) 2>&-; do sleep 0.1; done; echo ${PWD##*/} \"$plain\""
                      + " ${list[1]} ${LANG-unset} $#; printenv EXPORTED >/dev/stderr; f"))
          .isEqualTo("src a b 2 unset 0\nc\n\nfunction\n");
    }
    assertThat(kept()).isEmpty();
  }

  @Test
  void longOutputKeepsItsEndAndTheRestIsInAFile() throws IOException {
    try (ScriptedStdioClient client = connect()) {
      String output = shell(client, "seq 200000");

      assertThat(output).startsWith("1\n2\n").endsWith("199999\n200000\n").hasSizeLessThan(34_000);
      String file = output.replaceAll("(?s).* is in (\\S+)].*", "$1");
      assertThat(
              client.call(
                  "dev__read_file", "{path: '%s', offset: 100000, limit: 2}".formatted(file)))
          .startsWith("100000\n100001\n");
    }
  }

  @Test
  void filesAreReadAndWrittenWithTheToolsOwnRights() throws IOException {
    try (ScriptedStdioClient client = connect()) {
      assertThat(client.call("dev__write_file", "{path: 'new/é', content: 'héllo'}"))
          .isEqualTo("wrote new/é");
      assertThat(client.call("dev__read_file", "{path: 'new/é'}")).isEqualTo("héllo");
      shell(client, "ln -s ../outside link; printf '\\211PNG\\r\\n\\0' >picture; mkfifo pipe");
      for (String path : List.of(".env", "link", "../outside", "pipe", "src")) {
        assertThat(client.call("dev__read_file", "{path: '" + path + "'}"))
            .startsWith("error: " + path + " cannot be read: ");
      }
      assertThat(client.call("dev__write_file", "{path: '../outside', content: 'x'}"))
          .contains("cannot be written: Read-only");
      assertThat(client.call("dev__read_file", "{file: 'x'}"))
          .contains("The arguments are: path, offset, limit");
      assertThat(client.call("dev__restore", "{tag: '../up'}"))
          .contains("cannot be a snapshot's name");
      assertThat(
              client
                  .result(client.beginCall("dev__read_file", "{path: 'picture'}"))
                  .path("content"))
          .isEqualTo(
              ScriptedClient.json(
                  "[{type: 'image', mimeType: 'image/png', data: 'iVBORw0KAA=='}]"));
    }
    assertThat(kept()).hasSize(1);
    assertThat(here.path("project/new")).doesNotExist();
  }

  @Test
  void aChangedConfigKillsTheProcessesAndKeepsTheWorkWhichNoOtherConversationSees()
      throws IOException {
    try (ScriptedStdioClient client = connect();
        ScriptedStdioClient other = connect()) {
      shell(client, "echo mine >src/file");
      assertThat(shell(other, "cat src/file")).isEqualTo("text\n");
      int running = client.beginCall("dev__shell", "{command: 'touch ~/began; sleep 600'}");
      shell(client, "until [ -e ~/began ]; do sleep 0.1; done");

      here.write("aegis.yaml", CONFIG.replace("cwd:", "read: [outside], cwd:"));

      assertThat(client.resultText(running)).startsWith("error: ");
      assertThat(shell(client, "cat src/file ../outside")).isEqualTo("mine\nungranted");
    }
  }

  @Test
  void aCommandWithAStagedFolderLeavesItsChangesForTheOperator() throws IOException {
    here.write(
        "aegis.yaml",
        "tools: {add: {command: [tee, 'project/{name}'], parameters: {name: {type: string}}, stage:"
            + " [project]}}");
    try (ScriptedStdioClient client = connect()) {
      assertThat(client.call("add", "{name: 'note', input: 'text'}")).isEqualTo("text");
      assertThat(here.path("project/note")).doesNotExist();

      here.aegis("workspace", "apply", kept().get(0)).run().assertPrinted("added  project/note\n");
    }
    assertThat(here.path("project/note")).hasContent("text");
    assertThat(kept()).isEmpty();
  }
}
