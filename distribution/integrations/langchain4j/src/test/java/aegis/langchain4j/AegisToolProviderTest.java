package aegis.langchain4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import aegis.api.Outcome;
import aegis.host.Aegis;
import aegis.host.config.Config;
import aegis.host.config.Tool;
import aegis.test.Outcomes;
import aegis.test.ScriptedTool;
import aegis.tools.ConfiguredTools;
import aegis.tools.ToolDescription;
import aegis.tools.ToolReply;
import aegis.tools.ToolSet;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.langchain4j.agent.tool.ToolExecutionRequest;
import dev.langchain4j.data.message.AiMessage;
import dev.langchain4j.data.message.ChatMessage;
import dev.langchain4j.data.message.ImageContent;
import dev.langchain4j.data.message.TextContent;
import dev.langchain4j.data.message.ToolExecutionResultMessage;
import dev.langchain4j.internal.JsonSchemaElementUtils;
import dev.langchain4j.invocation.InvocationContext;
import dev.langchain4j.memory.chat.MessageWindowChatMemory;
import dev.langchain4j.model.chat.ChatModel;
import dev.langchain4j.model.chat.request.ChatRequest;
import dev.langchain4j.model.chat.response.ChatResponse;
import dev.langchain4j.service.AiServices;
import dev.langchain4j.service.MemoryId;
import dev.langchain4j.service.UserMessage;
import dev.langchain4j.service.tool.ToolExecutionResult;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * The framework is real; the model is scripted, and so is the tool unless a test opens a config.
 */
class AegisToolProviderTest {
  interface Assistant {
    String ask(@MemoryId Object chat, @UserMessage String arguments);
  }

  interface Forgetful {
    String ask(String arguments);
  }

  private final ScriptedTool search = ScriptedTool.named("search");
  private final List<Object> conversations = new ArrayList<>();
  private final List<ChatRequest> requests = new ArrayList<>();
  private String toolToCall = "search";

  private final ToolSet tools =
      new ToolSet() {
        private final ToolSet scripted =
            ToolSet.of(
                List.of(
                    Tool.builder("search")
                        .command("grep", "{word}")
                        .parameter("word", "{\"type\":\"string\",\"pattern\":\"^[a-z]+$\"}")
                        .build()),
                search.capability());

        @Override
        public List<ToolDescription> list() {
          return scripted.list();
        }

        @Override
        public CompletableFuture<ToolReply> callAsync(Object id, String name, String arguments) {
          conversations.add(id);
          return scripted.callAsync(id, name, arguments);
        }
      };

  /** It calls the tool with the question as its arguments, and answers with the result. */
  private final ChatModel model =
      new ChatModel() {
        @Override
        public ChatResponse doChat(ChatRequest request) {
          requests.add(request);
          ChatMessage last = request.messages().get(request.messages().size() - 1);
          AiMessage reply =
              last instanceof ToolExecutionResultMessage result
                  ? AiMessage.from(
                      result.isError() + " " + ((TextContent) result.contents().get(0)).text())
                  : AiMessage.from(
                      call(((dev.langchain4j.data.message.UserMessage) last).singleText()));
          return ChatResponse.builder().aiMessage(reply).build();
        }
      };

  private ToolExecutionRequest call(String arguments) {
    return ToolExecutionRequest.builder().id("1").name(toolToCall).arguments(arguments).build();
  }

  private <T> AiServices<T> service(Class<T> type) {
    return AiServices.builder(type).chatModel(model).toolProvider(new AegisToolProvider(tools));
  }

  @Test
  void theModelGetsTheWholeSchemaAndEachResultWithItsFlag() {
    search
        .thenReturn(Outcomes.succeeded("nuts 75"))
        .thenReturn(Outcomes.succeeded(""))
        .thenReturn(Outcomes.refused("not now"));
    Forgetful assistant = service(Forgetful.class).build();

    assertThat(Stream.of(1, 2, 3))
        .map(turn -> assistant.ask("{\"word\": \"nuts\"}"))
        .containsExactly("false nuts 75", "false (no output)", "true not now");
    assertThat(assistant.ask("{word")).startsWith("true").contains("not JSON");
    assertThat(
            JsonSchemaElementUtils.toMap(requests.get(0).toolSpecifications().get(0).parameters())
                .toString())
        .contains("pattern=^[a-z]+$", "required=[word]");
    assertThat(conversations).containsOnly("default");
  }

  @Test
  void eachChatMemoryIsAConversation() {
    search.thenReturn(Outcomes.succeeded("x"));
    Assistant assistant =
        service(Assistant.class)
            .chatMemoryProvider(id -> MessageWindowChatMemory.withMaxMessages(20))
            .build();

    Stream.of(7, "7", 7).forEach(chat -> assistant.ask(chat, "{}"));

    assertThat(conversations).containsExactly(7, "7", 7);
  }

  @Test
  void aConfinedServersPictureReachesTheModel(@TempDir Path folder) throws IOException {
    Files.copy(Path.of("../tools/src/test/resources/server.sh"), folder.resolve("server.sh"));
    Path config =
        Files.writeString(
            folder.resolve("aegis.yaml"), "tools: {s: {mcp: [sh, server.sh], read: [server.sh]}}");
    try (Aegis host = Aegis.builder().state(folder.resolve("state")).build()) {
      assumeTrue(
          host.check(Config.read(config).tools()).get(0).problem().isEmpty(),
          "the process rung is not usable here");
    }
    toolToCall = "s__parts";

    try (ConfiguredTools real =
        ConfiguredTools.builder(config).host(host -> host.state(folder.resolve("state"))).open()) {
      AiServices.builder(Forgetful.class)
          .chatModel(model)
          .toolProvider(new AegisToolProvider(real))
          .build()
          .ask("{}");
    }

    assertThat(((ToolExecutionResultMessage) requests.get(1).messages().get(2)).contents())
        .contains(ImageContent.from("AAAA", "image/png"));
  }

  @Test
  void cancellingAnAsynchronousExecutionKillsTheTool() {
    search.thenWaitFor(new CompletableFuture<>());
    CompletableFuture<ToolExecutionResult> result =
        new ConfinedToolExecutor(tools, "search")
            .executeAsync(call("{}"), InvocationContext.builder().chatMemoryId(1).build());

    result.cancel(true);

    assertThat(search.calls().get(0).outcome()).containsInstanceOf(Outcome.Severed.class);
  }

  @Test
  void aServersReferencesStillLeadToItsDefinitions() throws IOException {
    ObjectMapper json = new ObjectMapper();
    String schema =
        """
        {"type": "object", "required": ["from"], "definitions": {"Point": {"enum": [1, 2]}},
         "properties": {"from": {"$ref": "#/definitions/Point"}, "any": true}}
        """;

    JsonNode sent =
        json.valueToTree(
            JsonSchemaElementUtils.toMap(ToolSpecifications.parameters(json.readTree(schema))));

    assertThat(sent.at(sent.at("/properties/from/$ref").asText().substring(1)))
        .hasToString("{\"enum\":[1,2]}");
    assertThat(sent.at("/properties/any")).hasToString("{}");
  }
}
