package com.example.agent;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import aegis.tools.ConfiguredTools;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The model is scripted; the tools and their sandboxes are real. */
class AssistantTest {
  private final ScriptedModel model = new ScriptedModel();
  @TempDir private Path folder;
  private ConfiguredTools tools;
  private Assistant assistant;

  @BeforeEach
  void startInACopy() throws IOException {
    for (String file : List.of("aegis.yaml", "budget.csv", "notes/stock.txt", "public/page.txt")) {
      Files.createDirectories(folder.resolve(file).getParent());
      Files.copy(Path.of(file), folder.resolve(file));
    }
    tools =
        ConfiguredTools.builder(folder.resolve("aegis.yaml"))
            .host(host -> host.state(folder.resolve("state")))
            .open();
    assistant = Assistant.of(model, tools);
  }

  @AfterEach
  void stop() {
    tools.close();
  }

  private String call(String chat, String tool, String arguments) {
    model.willCall(tool, arguments);
    return assistant.ask(chat, "Go on");
  }

  private String shell(String command) {
    return call("ana", "dev__shell", "{\"command\": \"%s\"}".formatted(command));
  }

  private static void assertContains(String part, String answer) {
    assertTrue(answer.contains(part), answer);
  }

  @Test
  void theModelsCodeReadsWhatIsGrantedAndNoMore() {
    assertEquals("bolts 120\n", shell("head -n 1 notes/stock.txt"));
    assertContains("No such file", shell("head -n 1 budget.csv"));
  }

  @Test
  void itsChangesWaitForTheOperator() {
    shell("echo screws 40 >> notes/stock.txt");
    assertContains("exit code 1", call("ana", "search", "{\"word\": \"screws\"}"));

    tools.workspace("ana", "dev").orElseThrow().apply();

    assertEquals("screws 40\n", call("ana", "search", "{\"word\": \"screws\"}"));
  }

  @Test
  void aChatThatHasSeenASecretPublishesNothing() throws IOException {
    assertContains("48000", call("ana", "budget", "{}"));

    assertContains("finance", call("ana", "publish", "{\"input\": \"Tooling is 48000\"}"));
    call("ben", "publish", "{\"input\": \"Open on Monday\"}");

    assertEquals(
        "The workshop's page\nOpen on Monday", Files.readString(folder.resolve("public/page.txt")));
  }
}
