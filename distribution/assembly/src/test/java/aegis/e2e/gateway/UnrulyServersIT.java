package aegis.e2e.gateway;

import static aegis.e2e.gateway.ScriptedClient.json;
import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.RunningCommand;
import aegis.e2e.fixture.UserWorkspace;
import aegis.e2e.gateway.ScriptedClient.Era;
import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Servers that are noisy, slow, dead or alike spoil nothing but their own calls. */
class UnrulyServersIT {
  private static final String LONG = "long".repeat(30);

  private static UserWorkspace here;
  @AutoClose private static ScriptedStdioClient agent;

  @BeforeAll
  static void start() throws IOException {
    here = GatewayFixtures.workspace();
    GatewayFixtures.configure(
        here,
        """
        tools:
          good: {mcp: [$puppet], read: [$NPM], allow: [elicitation], env: {NAMES: "a.b,a/b,é,%s"}}
          twin: {mcp: [$puppet], read: [$NPM], allow: [elicitation], env: {NAMES: twin}}
          noisy: {mcp: [$puppet, noisy, shy], read: [$NPM]}
          strict: {mcp: [$puppet, shy], read: [$NPM], limits: {time: 2s, output: 64KiB}}
          deaf: {mcp: [$puppet, shy], read: [$NPM]}
          stillborn: {mcp: [sh, -c, "echo no such module >&2; exit 4"]}
          absent: {mcp: [no-such-program]}
        """
            .formatted(LONG));
    agent = ScriptedStdioClient.of(here, Era.LEGACY);
    agent.tools();
  }

  @Test
  void noiseGoesToABoundedLog() throws IOException {
    assertThat(agent.call("noisy__echo", "{say:'hello'}")).isEqualTo("hello");

    assertThat(agent.transcript()).doesNotContain("Puppet 1.0", "noise noise");
    try (Stream<Path> files = Files.list(here.state().resolve("logs"))) {
      StringBuilder logged = new StringBuilder();
      for (Path file :
          files.filter(log -> log.getFileName().toString().startsWith("noisy")).toList()) {
        logged.append(Files.readString(file));
      }
      assertThat(logged)
          .contains("noise noise", "handling a request")
          .hasSizeLessThanOrEqualTo(512 << 10);
    }
  }

  @Test
  void aLateReplyReachesNoOtherCall() {
    assertThat(agent.call("strict__late", "{}"))
        .isEqualTo("error: server \"strict\" did not answer within its time limit of 2s");

    agent.awaitStderr("\"strict\" did not answer");
    assertThat(agent.call("strict__after", "{}")).isEqualTo("after");
    assertThat(agent.transcript()).doesNotContain("\"text\":\"late\"");
  }

  @Test
  void anOversizedOrMalformedReplyFailsItsCallAlone() {
    assertThat(agent.call("strict__big", "{size:100000}"))
        .startsWith("error: ")
        .contains("output limit of 64KiB");
    assertThat(
            agent.call("strict__raw", "{line:'{\"jsonrpc\":\"2.0\",\"id\":$ID,\"result\":[oops'}"))
        .contains("malformed");
    assertThat(agent.call("strict__big", "{size:60000}")).hasSize(60_000);
  }

  @Test
  void namesAreDistinctFitAndTheSameAfterARestart() throws IOException {
    List<String> names = agent.tools();

    assertThat(names)
        .doesNotHaveDuplicates()
        .allMatch(name -> name.matches("[A-Za-z0-9_-]{1,64}"))
        .contains("good__echo", "twin__echo");
    List<String> odd = names.stream().filter(name -> name.matches("good__.*_[0-9a-f]{8}")).toList();
    try (ScriptedStdioClient again = ScriptedStdioClient.of(here, Era.MODERN)) {
      assertThat(odd).map(name -> again.call(name, "{}")).containsExactly("a.b", "a/b", "é", LONG);
    }
  }

  @Test
  void aUriThatTwoServersListReachesEach() {
    List<String> uris = agent.ask("resources/list", "{}").findValuesAsText("uri");

    assertThat(uris).containsExactly("puppet://note", "aegis://twin/puppet://note");
    assertThat(agent.ask("resources/read", "{uri:'" + uris.get(0) + "'}").toString())
        .contains("a.b");
    assertThat(agent.ask("resources/read", "{uri:'" + uris.get(1) + "'}").toString())
        .contains("note twin");
    assertThat(
            agent
                .response(agent.begin("resources/read", "{uri:'other://x'}"))
                .at("/error/code")
                .asInt())
        .isEqualTo(-32002);
  }

  @Test
  void aQuestionThatAModernClientNeverAnswersHoldsUpNoOther() throws IOException {
    UserWorkspace other = GatewayFixtures.workspace();
    GatewayFixtures.configure(other, "tools: {p: {mcp: [$puppet], read: [$NPM], allow: [roots]}}");
    String params = "{name:'p__ask',arguments:{method:'roots/list'}}";
    try (ScriptedStdioClient modern = ScriptedStdioClient.of(other, Era.MODERN)) {
      assertThat(modern.ask("tools/call", params).has("inputRequests")).isTrue();

      int id =
          modern.answer(modern.begin("tools/call", params), params, "roots/list", "{roots:[]}");

      assertThat(json(modern.resultText(id)).path("result")).isEqualTo(json("{roots:[]}"));
    }
  }

  /** Each server numbers its own requests from 1, as the client does. */
  @Test
  void requestsWithTheSameIdEachGetTheirOwnReply() {
    String call =
        "{jsonrpc:'2.0',id:1,method:'tools/call',params:{name:'good__ask',arguments:{method:'elicitation/create'}}}";
    agent.send(json(call));
    JsonNode first = agent.next("elicitation/create");
    int other = agent.beginCall("twin__ask", "{method:'elicitation/create'}");
    JsonNode second = agent.next("elicitation/create");

    agent.send(json("{jsonrpc:'2.0',id:" + second.path("id") + ",result:{to:'twin'}}"));
    agent.send(json("{jsonrpc:'2.0',id:" + first.path("id") + ",result:{to:'good'}}"));

    assertThat(json(agent.resultText(1)))
        .isEqualTo(json("{jsonrpc:'2.0',id:1,result:{to:'good'}}"));
    assertThat(json(agent.resultText(other)))
        .isEqualTo(json("{jsonrpc:'2.0',id:1,result:{to:'twin'}}"));
  }

  @Test
  void anErrorIsAuditedAsOne() throws IOException {
    String line = "{line:'{\"jsonrpc\":\"2.0\",\"id\":$ID,%s}'}";
    agent.call("twin__raw", line.formatted("\"result\":{\"content\":[],\"isError\":true}"));
    agent.call("twin__raw", line.formatted("\"error\":{\"code\":1,\"message\":\"no\"}"));
    agent.call("twin__raw", line.formatted("\"result\":{\"content\":[],\"isError\":false}"));

    RunningCommand.eventually("all are recorded", () -> rawCallsOfTwin().size() == 3);
    assertThat(rawCallsOfTwin())
        .map(call -> call.path("isError").asBoolean())
        .containsExactly(true, true, false);
  }

  private static List<JsonNode> rawCallsOfTwin() {
    try {
      return here.aegis("audit", "--json")
          .succeed()
          .stdout()
          .lines()
          .filter(line -> line.contains("\"twin\"") && line.contains("tools/call raw"))
          .map(ScriptedClient::json)
          .filter(record -> record.has("outcome"))
          .toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Test
  void theOperatorHearsOfARefusalOnceAndOnOneLine() {
    for (int i = 0; i < 20; i++) {
      agent.call("x\\naegis: forged\\u001b[2J", "{}");
    }
    agent.call("the-last", "{}");

    agent.awaitStderr("the-last");
    // A new minute may begin meanwhile, in which it is told once more.
    assertThat(agent.stderr().lines())
        .filteredOn(line -> line.endsWith("Unknown tool: \"x\\naegis: forged\\u001b[2J\""))
        .hasSizeBetween(1, 2);
    assertThat(agent.stderr()).doesNotContain("\u001b", "\naegis: forged");
  }

  @Test
  void aServerThatDiesFailsItsCallsAndStartsAgain() {
    agent.call("good__count", "{}");
    agent.call("noisy__count", "{}");
    int waiting = agent.beginCall("noisy__hang", "{}");

    assertThat(agent.call("noisy__die", "{}")).startsWith("error: server \"noisy\" has stopped");

    assertThat(agent.resultText(waiting)).contains("has stopped");
    assertThat(agent.call("good__count", "{}")).isEqualTo("2");
    assertThat(agent.call("noisy__count", "{}")).isEqualTo("1");
  }

  @Test
  void aServerThatStopsReadingHoldsUpNoOther() {
    agent.beginCall("deaf__deaf", "{}");
    agent.next("notifications/message");

    for (int i = 0; i < 4; i++) {
      agent.beginCall("deaf__echo", "{say:'" + "x".repeat(1 << 20) + "'}");
    }

    assertThat(agent.call("good__echo", "{say:'still here'}")).isEqualTo("still here");
  }

  @Test
  void onlyTheOperatorLearnsWhyAServerCannotStart() {
    assertThat(agent.call("stillborn__anything", "{}"))
        .isEqualTo("error: server \"stillborn\" is not available; the operator can see why");

    agent.awaitStderr("| no such module");
    agent.awaitStderr("no-such-program");
    assertThat(agent.transcript()).doesNotContain("no such module");
  }

  @Test
  void aModernClientReachesServersThatDieOfIgnoreOrAreLateForItsProbe() throws IOException {
    UserWorkspace other = GatewayFixtures.workspace();
    GatewayFixtures.configure(
        other,
        """
        tools:
          touchy: {mcp: [$puppet, touchy], read: [$NPM]}
          mute: {mcp: [$puppet, mute], read: [$NPM]}
          slow: {mcp: [$puppet, modern, slow], read: [$NPM]}
        """);

    try (ScriptedStdioClient modern = ScriptedStdioClient.of(other, Era.MODERN)) {
      assertThat(modern.call("touchy__echo", "{say:'a'}")).isEqualTo("a");
      assertThat(modern.call("mute__echo", "{say:'b'}")).isEqualTo("b");
      assertThat(modern.call("slow__heard", "{}"))
          .contains("server/discover")
          .doesNotContain("initialize");
    }
  }
}
