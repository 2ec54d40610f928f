package aegis.e2e.gateway;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.RunningCommand;
import aegis.e2e.fixture.UserWorkspace;
import aegis.e2e.gateway.ScriptedClient.Era;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** With a heap of 256 MiB, no client or server can make the gateway run out of memory. */
class LoadIT {
  private static final String LIMIT = "the gateway's memory limit of ";
  private static final String EMPTY_OBJECTS =
      "{\"jsonrpc\":\"2.0\",\"id\":77,\"method\":\"ping\",\"params\":{\"x\":[%s{}]}}"
          .formatted("{},".repeat(4_999_999));

  private final List<Socket> sockets = new ArrayList<>();
  private UserWorkspace here;

  @BeforeEach
  void configure() throws IOException {
    here = GatewayFixtures.workspace();
    here.shell("mkdir met").succeed();
    GatewayFixtures.configure(
        here,
        """
        tools:
          big: {command: [sh, -c, "head -c 8000000 /dev/zero | tr -c x x"]}
          endless: {command: [sh, -c, "tr -c x x < /dev/zero"]}
          unbounded: {command: [sh, -c, "tr -c x x < /dev/zero"], limits: {output: 4GiB}}
          count: {command: [wc, -c]}
          meet:
            command: [sh, -c, 'mktemp -p met; until [ $(ls met | wc -l) = 12 ]; do sleep 0.1; done']
            write: [met]
          p: {mcp: [$puppet], read: [$NPM]}
          other: {mcp: [$puppet], read: [$NPM]}
        """);
  }

  @AfterEach
  void hangUp() throws IOException {
    for (Socket socket : sockets) {
      socket.close();
    }
  }

  private HttpMcpServer listen() throws IOException {
    return new HttpMcpServer(GatewayFixtures.serveInSmallHeap(here).with("--http", "127.0.0.1:0"));
  }

  /** Sends the start of a body of some length, and never reads. */
  private void post(HttpMcpServer gateway, ScriptedHttpClient agent, String start, int length)
      throws IOException {
    Socket socket = new Socket();
    sockets.add(socket);
    socket.setReceiveBufferSize(4096);
    socket.connect(new InetSocketAddress(gateway.url.getHost(), gateway.url.getPort()));
    String head =
        String.join(
            "\r\n",
            "POST /mcp HTTP/1.1",
            "Host: localhost",
            "Content-Type: application/json",
            ScriptedHttpClient.SESSION + ": " + agent.session(),
            "Content-Length: " + length);
    socket.getOutputStream().write((head + "\r\n\r\n" + start).getBytes(UTF_8));
  }

  private static String call(String tool, String arguments) {
    return ScriptedClient.json(
            "{jsonrpc:'2.0',id:99,method:'tools/call',params:{name:'%s',arguments:%s}}"
                .formatted(tool, arguments))
        .toString();
  }

  /** A call may be refused by name while the load lasts, but must get through in the end. */
  private static String callUntilServed(ScriptedClient agent, String tool, String arguments) {
    String[] words = {""};
    RunningCommand.eventually(
        "there is room",
        () -> {
          words[0] = agent.call(tool, arguments);
          return !words[0].contains(LIMIT);
        });
    return words[0];
  }

  @ParameterizedTest
  @CsvSource({"big, {}", "p__big, {size:8000000}"})
  void clientsThatNeverReadAreCutOffAndOthersAreServed(String tool, String arguments)
      throws IOException {
    try (HttpMcpServer gateway = listen();
        ScriptedHttpClient slow = gateway.agent(Era.LEGACY);
        ScriptedHttpClient other = gateway.agent(Era.LEGACY)) {
      String body = call(tool, arguments);
      for (int i = 0; i < 32; i++) {
        post(gateway, slow, body, body.length());
      }

      assertThat(other.ask("ping", "{}")).isEmpty();
      RunningCommand.eventually(
          "one is cut off", () -> gateway.started.stderr().contains("cut off a client"));
      assertThat(callUntilServed(other, tool, arguments).length()).isEqualTo(8_000_000);
    }
  }

  @Test
  void uploadsThatStallMakeWayForOthers() throws IOException {
    try (HttpMcpServer gateway = listen();
        ScriptedHttpClient agent = gateway.agent(Era.LEGACY)) {
      String start = " ".repeat(15 << 20);
      for (int i = 0; i < 18; i++) {
        post(gateway, agent, start, 16 << 20);
      }

      assertThat(callUntilServed(agent, "count", "{input:'" + "x".repeat(15 << 20) + "'}"))
          .isEqualTo((15 << 20) + "\n");
    }
  }

  @Test
  void millionsOfValuesAreRefusedByTheNameOfTheLimit() throws IOException {
    try (HttpMcpServer gateway = listen();
        ScriptedHttpClient agent = gateway.agent(Era.LEGACY)) {
      HttpResponse<String> response =
          ScriptedHttpClient.HTTP
              .sendAsync(
                  agent.request().POST(BodyPublishers.ofString(EMPTY_OBJECTS)).build(),
                  BodyHandlers.ofString())
              .join();

      assertThat(response.statusCode()).isEqualTo(413);
      assertThat(response.body()).contains("\"id\":77", "more than 1000000 JSON values");
      RunningCommand.eventually(
          "it is told", () -> gateway.started.stderr().contains("1000000 JSON values"));

      String reply = "{line:'{\"jsonrpc\":\"2.0\",\"id\":$ID,\"result\":{\"x\":[%s{}]}}'}";
      assertThat(agent.call("p__raw", reply.formatted("{},".repeat(2_000_000))))
          .contains("answered with", LIMIT);
      assertThat(agent.call("p__echo", "{say:'a'}")).isEqualTo("a");
    }
  }

  @Test
  void theOutputOfManyCommandsFitsInSum() throws IOException {
    try (HttpMcpServer gateway = listen();
        ScriptedHttpClient agent = gateway.agent(Era.LEGACY)) {
      List<CompletableFuture<String>> ends =
          Stream.concat(Stream.of("unbounded"), Stream.generate(() -> "endless").limit(10))
              .map(tool -> agent.request().POST(BodyPublishers.ofString(call(tool, "{}"))).build())
              .map(
                  request ->
                      ScriptedHttpClient.HTTP
                          .sendAsync(request, BodyHandlers.ofString())
                          .thenApply(HttpResponse::body)
                          .thenApply(body -> body.substring(Math.max(0, body.length() - 400)))
                          // A busy machine can make this reader too slow.
                          .exceptionally(cutOff -> LIMIT))
              .toList();

      assertThat(ends)
          .map(CompletableFuture::join)
          .allMatch(end -> end.contains("output limit") || end.contains(LIMIT))
          .anyMatch(end -> end.contains("output limit"));
      assertThat(agent.call("count", "{input:'abc'}")).isEqualTo("3\n");
    }
  }

  @Test
  void commandsThatPrintLittleAllRunAtOnce() throws IOException {
    try (HttpMcpServer gateway = listen();
        ScriptedHttpClient agent = gateway.agent(Era.LEGACY)) {
      List<CompletableFuture<HttpResponse<String>>> calls =
          Stream.generate(() -> agent.request().POST(BodyPublishers.ofString(call("meet", "{}"))))
              .limit(12)
              .map(
                  request ->
                      ScriptedHttpClient.HTTP.sendAsync(request.build(), BodyHandlers.ofString()))
              .toList();

      assertThat(calls)
          .map(call -> call.join().body())
          .allMatch(body -> body.contains("met/tmp.") && !body.contains("limit"));
    }
  }

  @Test
  void onStdioNeitherManyValuesNorRequestsThatAServerNeverReadsFillTheHeap() throws IOException {
    try (ScriptedStdioClient agent =
        ScriptedStdioClient.of(GatewayFixtures.serveInSmallHeap(here).builder(), Era.LEGACY)) {
      agent.sendLine(EMPTY_OBJECTS);
      assertThat(agent.resultText(77)).contains("more than 1000000 JSON values");

      agent.beginCall("p__deaf", "{}");
      agent.next("notifications/message");
      String large = call("p__echo", "{say:'" + "x".repeat(10 << 20) + "'}");
      for (int i = 0; i < 26; i++) {
        agent.sendLine(large);
      }

      assertThat(agent.resultText(99)).containsAnyOf(LIMIT, "not reading", "has stopped");
      assertThat(agent.call("other__echo", "{say:'a'}")).isEqualTo("a");
    }
  }
}
