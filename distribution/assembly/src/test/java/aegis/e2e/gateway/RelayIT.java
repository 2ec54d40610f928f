package aegis.e2e.gateway;

import static aegis.e2e.gateway.ScriptedClient.json;
import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.RunningCommand;
import aegis.e2e.fixture.UserWorkspace;
import aegis.e2e.gateway.ScriptedClient.Era;
import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.CsvSource;

/** What is relayed, for each pairing of eras, on each transport. */
@ParameterizedClass(name = "a {0} client on {1} and a {2} server")
@CsvSource({
  "LEGACY, stdio, legacy", "LEGACY, http, legacy", "LEGACY, http, modern",
  "MODERN, stdio, modern", "MODERN, http, modern", "MODERN, http, legacy"
})
class RelayIT {
  private static final String CONFIG =
      """
      tools:
        %1$s: {mcp: [$puppet, %1$s], read: [$NPM], allow: [elicitation]}
      """;

  private static ScriptedClient agent;
  private static Runnable stop = () -> {};

  @Parameter(0)
  Era era;

  @Parameter(1)
  String transport;

  @Parameter(2)
  String server;

  @BeforeParameterizedClassInvocation
  static void connect(Era era, String transport, String server) throws IOException {
    UserWorkspace here = GatewayFixtures.workspace();
    GatewayFixtures.configure(here, CONFIG.formatted(server));
    if (transport.equals("stdio")) {
      agent = ScriptedStdioClient.of(here, era);
      stop = agent::close;
    } else {
      HttpMcpServer gateway = HttpMcpServer.withTokens(here);
      stop = gateway::close;
      agent = gateway.agent(era);
    }
  }

  @AfterParameterizedClassInvocation(injectArguments = false)
  static void disconnect() {
    stop.run();
  }

  private String tool(String name) {
    return server + "__" + name;
  }

  private JsonNode heard() {
    return json(agent.call(tool("heard"), "{}"));
  }

  @Test
  void allPagesOfToolsComeAsOneListWithoutTheMalformed() {
    assertThat(agent.tools()).contains(tool("echo"), tool("touch")).doesNotContain(tool("broken"));
    assertThat(agent.transcript()).contains("Pull the strings.");
  }

  @Test
  void unknownFieldsTravelBothWays() {
    String line =
        "{\"jsonrpc\":\"2.0\",\"id\":$ID,\"result\":{\"content\":[],\"odd\":{\"a\":[1]}},\"outer\":2}";

    JsonNode response =
        agent.response(
            agent.begin(
                "tools/call",
                "{name:'%s',arguments:{line:'%s'},odd:3,_meta:{mine:4}}"
                    .formatted(tool("raw"), line)));

    assertThat(response.at("/result/odd")).isEqualTo(json("{a:[1]}"));
    assertThat(response.path("outer").asInt()).isEqualTo(2);
    assertThat(response.at("/result/resultType").isMissingNode()).isEqualTo(era == Era.LEGACY);
    assertThat(heard())
        .anyMatch(
            message ->
                message.at("/params/odd").asInt() == 3
                    && message.at("/params/_meta/mine").asInt() == 4);
    assertThat(agent.ask("tools/list", "{}").at("/tools/0/odd")).isEqualTo(json("[1]"));
  }

  @Test
  void aServersErrorStaysAnError() {
    String line =
        "{\"jsonrpc\":\"2.0\",\"id\":$ID,\"error\":{\"code\":17,\"message\":\"no\",\"data\":[1]}}";

    assertThat(agent.response(agent.beginCall(tool("raw"), "{line:'" + line + "'}")).path("error"))
        .isEqualTo(json("{code:17,message:'no',data:[1]}"));
  }

  @Test
  void progressComesUnderTheClientsTokenAndLogsComeToo() {
    agent.ask("tools/call", "{name:'" + tool("progress") + "',_meta:{progressToken:'mine'}}");

    assertThat(agent.next("notifications/progress").path("params"))
        .isEqualTo(json("{progressToken:'mine',progress:1,odd:true}"));
    assertThat(agent.next("notifications/message").at("/params/data").asText())
        .isEqualTo("working");
  }

  @Test
  void cancellingReachesTheServerUnderItsOwnId() {
    int id = agent.beginCall(tool("hang"), "{}");
    RunningCommand.eventually(
        "the server has the call", () -> heard().findValuesAsText("name").contains("hang"));
    JsonNode known =
        heard()
            .valueStream()
            .filter(message -> message.at("/params/name").asText().equals("hang"))
            .findFirst()
            .orElseThrow()
            .path("id");

    agent.cancel(id);

    RunningCommand.eventually(
        "the server hears of it", () -> heard().findValues("requestId").contains(known));
    assertThat(agent.transcript()).doesNotContain("\"id\":" + id + ",");
  }

  @Test
  void promptsResourcesAndCompletionsReachTheServerUnderItsOwnNames() {
    String prompt = agent.ask("prompts/list", "{}").at("/prompts/0/name").asText();

    assertThat(prompt).isEqualTo(tool("greet"));
    assertThat(agent.ask("prompts/get", "{name:'" + prompt + "'}").findValuesAsText("text"))
        .containsExactly("greet");
    assertThat(
            agent
                .ask("completion/complete", "{ref:{type:'ref/prompt',name:'" + prompt + "'}}")
                .at("/completion/values"))
        .isEqualTo(json("['greet']"));
    assertThat(agent.ask("resources/list", "{}").findValuesAsText("uri"))
        .containsExactly("puppet://note");
    assertThat(agent.ask("resources/templates/list", "{}").findValuesAsText("uriTemplate"))
        .containsExactly("puppet://page/{n}");
    assertThat(
            agent.ask("resources/read", "{uri:'puppet://page/7'}").at("/contents/0/text").asText())
        .startsWith("puppet://page/7");
  }

  @Test
  void aSubscriberHearsOfAnUpdate() {
    if (era == Era.LEGACY) {
      agent.ask("resources/subscribe", "{uri:'puppet://note'}");
    } else {
      agent.begin(
          "subscriptions/listen", "{notifications:{resourceSubscriptions:['puppet://note']}}");
      agent.next("notifications/subscriptions/acknowledged");
    }

    agent.call(tool("touch"), "{}");

    assertThat(agent.next("notifications/resources/updated").at("/params/uri").asText())
        .isEqualTo("puppet://note");
  }

  @Test
  void aToolAddedInMidSessionIsAnnouncedButWithheld() {
    agent.call(tool("change"), "{add:'extra'}");

    agent.next("notifications/tools/list_changed");
    assertThat(agent.tools()).contains(tool("echo")).doesNotContain(tool("extra"));
    assertThat(agent.call(tool("extra"), "{}")).startsWith("error: ").contains("withheld");
  }

  @Test
  void aServerMayAskOnlyWhatTheConfigAllows() {
    String params = "{name:'" + tool("ask") + "',arguments:{method:'elicitation/create'}}";

    int id =
        agent.answer(
            agent.begin("tools/call", params), params, "elicitation/create", "{action:'accept'}");

    assertThat(json(agent.resultText(id)).at("/result/action").asText()).isEqualTo("accept");
    assertThat(agent.call(tool("ask"), "{method:'sampling/createMessage'}"))
        .contains("sampling, which the operator has not allowed");
    assertThat(agent.call(tool("ask"), "{method:'roots/list'}"))
        .contains("roots, which the operator has not allowed");
    assertThat(agent.transcript())
        .doesNotContain("\"method\":\"sampling/createMessage\"", "\"method\":\"roots/list\"");
  }
}
