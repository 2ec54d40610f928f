package com.example.agent;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import aegis.host.Aegis;
import aegis.host.Conversation;
import aegis.host.config.Config;
import dev.langchain4j.agent.tool.ToolSpecification;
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
  private Path page;
  private Aegis aegis;
  private Conversation conversation;
  private Assistant assistant;

  @BeforeEach
  void startInACopy(@TempDir Path folder) throws IOException {
    for (String file : List.of("aegis.yaml", "budget.csv", "notes/stock.txt", "public/page.txt")) {
      Files.createDirectories(folder.resolve(file).getParent());
      Files.copy(Path.of(file), folder.resolve(file));
    }
    page = folder.resolve("public/page.txt");
    aegis = Aegis.builder().state(folder.resolve("state")).build();
    conversation = aegis.newConversation("test");
    assistant = Assistant.of(model, Config.read(folder.resolve("aegis.yaml")), conversation);
  }

  @AfterEach
  void stop() {
    aegis.close();
  }

  private String call(String tool, String arguments) {
    model.willCall(tool, arguments);
    return assistant.ask("Go on");
  }

  private static void assertContains(String part, String answer) {
    assertTrue(answer.contains(part), answer);
  }

  @Test
  void theModelIsOfferedTheConfigsToolsAndGetsTheirOutput() {
    assertEquals("nuts 75\n", call("search", "{\"word\": \"nuts\"}"));
    assertEquals(
        List.of("budget", "publish", "search", "shell"),
        model.offered().stream().map(ToolSpecification::name).sorted().toList());
  }

  @Test
  void theModelsCodeReadsWhatIsGrantedAndNoMore() {
    String program = "{\"input\": \"head -n 1 %s\"}";

    assertEquals("bolts 120\n", call("shell", program.formatted("notes/stock.txt")));
    assertContains("No such file", call("shell", program.formatted("budget.csv")));
  }

  @Test
  void invalidArgumentsComeBackAsAMessageForTheModel() {
    assertContains("word", call("search", "{}"));
    assertContains("not JSON", call("search", "{word"));
  }

  @Test
  void nothingIsPublishedOnceTheModelHasSeenASecret() throws IOException {
    call("publish", "{\"input\": \"Open on Monday\"}");
    assertContains("Open on Monday", Files.readString(page));

    assertContains("48000", call("budget", "{}"));
    assertContains("finance", call("publish", "{\"input\": \"Tooling is 48000\"}"));
    assertFalse(Files.readString(page).contains("48000"));
  }

  @Test
  void closingTheConversationTakesTheToolsAway() {
    assertEquals("42\n", call("shell", "{\"input\": \"echo $((6 * 7))\"}"));
    conversation.close();

    assertContains("has ended", call("shell", "{\"input\": \"echo $((6 * 7))\"}"));
  }
}
