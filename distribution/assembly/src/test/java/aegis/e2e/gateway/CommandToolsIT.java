package aegis.e2e.gateway;

import static aegis.e2e.gateway.ScriptedClient.json;
import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.RunningCommand;
import aegis.e2e.fixture.UserWorkspace;
import aegis.e2e.gateway.ScriptedClient.Era;
import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Commands as MCP tools, and the gateway's manners on stdio. */
class CommandToolsIT {
  private static UserWorkspace here;
  @AutoClose private static ScriptedStdioClient agent;

  @BeforeAll
  static void start() throws IOException {
    here = GatewayFixtures.workspace();
    here.write(
        "aegis.yaml",
        """
        tools:
          count: {description: Count words, command: [wc, -w]}
          show:
            command: [printf, "<%s>", "{word}", "{times}"]
            parameters: {word: {type: string, maxLength: 40}, times: {type: integer, default: 1}}
          shell: {command: [sh]}
          small: {command: [sh], limits: {memory: 32MiB}}
          hasty: {command: [sh], limits: {time: 300ms}}
        """);
    agent = ScriptedStdioClient.of(here, Era.LEGACY);
  }

  @Test
  void aCommandIsAToolThatTakesInput() {
    assertThat(agent.tools()).containsExactly("count", "show", "shell", "small", "hasty");
    assertThat(agent.call("count", "{input:'one two three'}")).isEqualTo("3\n");
    assertThat(agent.call("uncounted", "{}")).isEqualTo("error: Unknown tool: \"uncounted\"");
  }

  @Test
  void aValueIsCheckedAndStaysOneArgument() {
    assertThat(agent.call("show", "{word:'a b; $(id) *',times:2}")).isEqualTo("<a b; $(id) *><2>");

    for (String bad :
        List.of("{word:'--help'}", "{word:5}", "{word:'" + "x".repeat(41) + "'}", "{}")) {
      assertThat(agent.call("show", bad)).startsWith("error: ").contains("word");
    }
    assertThat(agent.call("show", "{word:'a',more:'b'}")).startsWith("error: ").contains("more");
  }

  @Test
  void theModelReadsHowACommandEndedButNotOnWhichRung() {
    assertThat(agent.call("shell", "{input:'echo out; echo err >&2; exit 7'}"))
        .startsWith("error: out\n|stderr: err\n|")
        .contains("7");
    assertThat(agent.call("hasty", "{input:'sleep 600'}"))
        .startsWith("error: ")
        .contains("time limit");
    assertThat(agent.transcript()).doesNotContain("process", "isolated", "rung");
  }

  @Test
  void outputThatIsNotTextArrivesWhole() {
    JsonNode result = agent.result(agent.beginCall("shell", "{input:'printf /wA= | base64 -d'}"));

    assertThat(result.at("/content/0/resource/blob").asText()).isEqualTo("/wA=");
  }

  @Test
  void aLogWithALatin1ByteIsReadableAndAlsoArrivesWhole() {
    JsonNode result =
        agent.result(agent.beginCall("shell", "{input:'echo Y2Fm6SBidWlsdA== | base64 -d'}"));

    assertThat(result.at("/content/0/text").asText()).isEqualTo("caf\uFFFD built");
    assertThat(result.at("/content/1/resource/blob").asText()).isEqualTo("Y2Fm6SBidWlsdA==");
  }

  @Test
  void theModelReadsOfARefusedHostAndAFullFolder() {
    assertThat(agent.call("shell", "{input:'getent hosts files.example.invalid'}"))
        .contains("aegis: the tool was refused access to files.example.invalid");
    assertThat(agent.call("small", "{input:'head -c 20M /dev/zero >/tmp/big'}"))
        .contains("aegis: /tmp ran out of room at 16MiB");
    assertThat(agent.call("shell", "{input:'true'}")).isEmpty();
  }

  @Test
  void concurrentCallsEachGetTheirOwnAnswer() {
    List<Integer> ids =
        IntStream.range(0, 32)
            .mapToObj(n -> agent.beginCall("show", "{word:'w',times:" + n + "}"))
            .toList();

    for (int n = 0; n < ids.size(); n++) {
      assertThat(agent.resultText(ids.get(n))).isEqualTo("<w><" + n + ">");
    }
  }

  @Test
  void cancellingKillsTheCommand() {
    int id = agent.beginCall("shell", "{input:'sleep 601'}");
    RunningCommand.eventually("it runs", () -> agent.runs("sleep 601"));

    agent.cancel(id);

    RunningCommand.eventually("it is dead", () -> !agent.runs("sleep 601"));
    assertThat(agent.call("count", "{}")).isEqualTo("0\n");
    assertThat(agent.transcript()).doesNotContain("\"id\":" + id + ",");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          hello                                                           | -32700
          {"jsonrpc":"2.0","id":"a","method":                             | -32700
          []                                                              | -32600
          {"id":"a","method":"ping"}                                      | -32600
          {"jsonrpc":"2.0","id":"a","method":"nothing"}                   | -32601
          {"jsonrpc":"2.0","id":"a","method":"tools/call"}                | -32602
          {"jsonrpc":"2.0","id":"a","method":"resources/read","params":{}}| -32602
          """)
  void aMalformedMessageGetsAnErrorAndTheGatewayLivesOn(String line, int code) {
    agent.sendLine(line);

    JsonNode response = agent.next(message -> message.has("error"));
    assertThat(response.at("/error/code").asInt()).isEqualTo(code);
    assertThat(response.path("id")).isEqualTo(json(line.contains("id") ? "'a'" : "null"));
    assertThat(agent.ask("ping", "{}")).isEmpty();
  }

  @Test
  void anOversizedMessageGetsAnErrorUnderItsId() {
    assertThat(agent.call("count", "{input:'" + "x".repeat(17 << 20) + "'}"))
        .startsWith("error: The message is longer than");
    assertThat(agent.call("count", "{input:'" + "x ".repeat(1 << 20) + "'}"))
        .isEqualTo("1048576\n");
  }

  @Test
  void aScriptCanPipeABatchInAndReadTheAnswers() throws IOException {
    String script =
        json("{jsonrpc:'2.0',id:1,method:'initialize',params:{protocolVersion:'2025-03-26'}}")
            + "\r\n"
            + json(
                "[{jsonrpc:'2.0',method:'notifications/initialized'},{jsonrpc:'2.0',id:2,method:'tools/call',params:{name:'count',arguments:{input:'a"
                    + " b'}}}]");

    List<JsonNode> answers =
        GatewayFixtures.serve(here)
            .input(script)
            .succeed()
            .stdout()
            .lines()
            .map(ScriptedClient::json)
            .toList();

    assertThat(answers).hasSize(2);
    assertThat(answers.get(0).at("/result/protocolVersion").asText()).isEqualTo("2025-03-26");
    assertThat(answers.get(1).at("/0/result/content/0/text").asText()).isEqualTo("2\n");
  }

  @Test
  void noToolOutlivesTheGateway() throws IOException {
    List<ProcessHandle> started;
    try (ScriptedStdioClient other = ScriptedStdioClient.of(here, Era.MODERN)) {
      other.beginCall("shell", "{input:'sleep 602'}");
      RunningCommand.eventually("it runs", () -> other.runs("sleep 602"));
      started = other.process.descendants().toList();
    }

    RunningCommand.eventually(
        "all are dead", () -> started.stream().allMatch(one -> one.info().command().isEmpty()));
  }
}
