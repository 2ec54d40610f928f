package aegis.tools;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import aegis.api.Outcome;
import aegis.host.config.Tool;
import aegis.test.Outcomes;
import aegis.test.ScriptedTool;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Chars;
import net.jqwik.api.constraints.StringLength;
import org.junit.jupiter.api.Test;

class GrantedToolsTest {
  private static final List<Tool> DEFINITIONS =
      List.of(
          Tool.builder("search")
              .command("grep", "{word}")
              .parameter("word", "{\"type\":\"string\"}")
              .build(),
          Tool.builder("dev").workspace().build());

  private final ScriptedTool search = ScriptedTool.named("search");
  private final ToolSet tools = ToolSet.of(DEFINITIONS, search.capability());

  @Test
  void aCapabilityIsOfferedAndCalledAsTheConfigsCommandWouldBe() {
    search.thenReturn(Outcomes.exited(2, "out", "err"));

    ToolReply reply = tools.call(1, "search", "{\"word\": \"nuts\", \"input\": \"text\"}");

    assertThat(tools.list())
        .singleElement()
        .matches(tool -> tool.inputSchema().contains("\"required\":[\"word\"]"));
    assertThat(reply.isError()).isTrue();
    assertThat(reply.text()).isEqualTo("out\nstderr: err\nthe tool ended with exit code 2");
    assertThat(search.calls().get(0).request().arguments()).isEqualTo(Map.of("word", "nuts"));
    assertThat(search.calls().get(0).inputText()).isEqualTo("text");
    assertThat(tools.call(1, "dev", "").text()).contains("Unknown tool", "search");
  }

  @Test
  void anInterruptKillsTheCall() {
    search.thenWaitFor(new CompletableFuture<>());
    Thread.currentThread().interrupt();

    ToolReply reply = tools.call(1, "search", "");

    assertThat(Thread.interrupted()).isTrue();
    assertThat(reply.isError()).isTrue();
    assertThat(search.calls().get(0).outcome()).containsInstanceOf(Outcome.Severed.class);
  }

  @Test
  void aCapabilityThatCannotBeOfferedIsNamed() {
    assertThatThrownBy(() -> ToolSet.of(DEFINITIONS, ScriptedTool.named("serch").capability()))
        .hasMessageContainingAll("serch", "search");
    assertThatThrownBy(() -> ToolSet.of(DEFINITIONS, ScriptedTool.named("dev").capability()))
        .hasMessageContaining("ConfiguredTools");
    assertThatThrownBy(() -> ToolSet.of(DEFINITIONS, search.capability(), search.capability()))
        .hasMessageContaining("two capabilities");
  }

  @Property(seed = "1")
  void anyTextAsArgumentsGivesAReplyAndOnlyAnObjectReachesTheTool(
      @ForAll
          @Chars({'{', '}', '[', ']', '"', ':', ',', '1', 'e', '\\', ' ', '\0'})
          @StringLength(max = 8)
          String text) {
    ScriptedTool tool = ScriptedTool.named("search").thenReturn(Outcomes.succeeded(""));

    ToolReply reply = ToolSet.of(DEFINITIONS, tool.capability()).call(1, "search", text);

    assertThat(tool.calls()).hasSize(reply.isError() ? 0 : 1);
    assertThat(reply.isError() || text.isBlank() || text.contains("{")).isTrue();
  }
}
