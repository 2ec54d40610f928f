package aegis.e2e.gateway;

import static aegis.e2e.fixture.RunningCommand.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.RunningCommand;
import aegis.e2e.fixture.UserWorkspace;
import aegis.e2e.gateway.ScriptedClient.Era;
import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Users, their tokens and their labels, as these change while a gateway runs. */
class UsersIT {
  private static final String TOOLS =
      """
      tools:
        read: {command: [echo, secret], secrecy: [hr]}
        send: {command: [echo, sent], write: [out]}
        nap: {command: [sleep, "614"]}
        ask: {command: [echo, sent], write: [out], approve: true}
        peek: {command: [cat, ann, bob, tokens, open], read: [.]}
      users:
      """;

  private UserWorkspace here;

  @BeforeEach
  void writeTokens() throws IOException {
    here = GatewayFixtures.workspace();
    here.mkdir("out");
    here.write("open", "open to all");
    here.write("ann", "ann-token\n");
    here.write("bob", "\uFEFF# rotated in May\r\nbob-token \r\n");
    configure("'*'");
  }

  private void configure(String annsTools) throws IOException {
    here.write(
        "aegis.yaml",
        TOOLS
            + "  ann: {token-file: ann, tools: ["
            + annsTools
            + "]}\n  bob: {token-file: bob, tools: [read, send], label: session}\n");
  }

  private HttpMcpServer serve(String... flags) throws IOException {
    return new HttpMcpServer(GatewayFixtures.serve(here).with("--http", "0").with(flags));
  }

  private static String callOnce(HttpMcpServer gateway, String token, Era era, String tool) {
    try (ScriptedHttpClient agent = new ScriptedHttpClient(gateway.url, token, era)) {
      return agent.call(tool, "{}");
    }
  }

  private static int status(HttpRequest.Builder request) {
    request.POST(
        HttpRequest.BodyPublishers.ofString("{\"jsonrpc\":\"2.0\",\"id\":9,\"method\":\"ping\"}"));
    return ScriptedHttpClient.HTTP
        .sendAsync(request.build(), HttpResponse.BodyHandlers.discarding())
        .join()
        .statusCode();
  }

  @Test
  void aLabelOutlastsItsSessionAndTheGatewayUnlessItIsForOneSession() throws IOException {
    try (HttpMcpServer gateway = serve()) {
      assertThat(callOnce(gateway, "ann-token", Era.LEGACY, "send")).isEqualTo("sent\n");
      callOnce(gateway, "ann-token", Era.LEGACY, "read");
      assertThat(callOnce(gateway, "ann-token", Era.MODERN, "send")).contains("tagged hr");
      callOnce(gateway, "bob-token", Era.LEGACY, "read");
      assertThat(callOnce(gateway, "bob-token", Era.LEGACY, "send")).isEqualTo("sent\n");
      gateway.started.process().destroyForcibly();
    }
    try (HttpMcpServer gateway = serve()) {
      assertThat(callOnce(gateway, "ann-token", Era.LEGACY, "send")).contains("tagged hr");
    }
    here.aegis("declassify", "user-ann", "hr").succeed();
    here.aegis("declassify", "user-ann", "hr").run().assertComplained(1, "aegis ps");
    try (HttpMcpServer gateway = serve();
        ScriptedHttpClient ann = new ScriptedHttpClient(gateway.url, "ann-token", Era.MODERN)) {
      assertThat(ann.call("send", "{}")).isEqualTo("sent\n");

      here.shell("chmod a-w \"$AEGIS_STATE/labels\"").succeed();
      assertThat(ann.call("read", "{}")).contains("could not be stored").doesNotContain("secret");
      here.shell(
              "cd \"$AEGIS_STATE/labels\" && chmod u+w . && for f in *.json; do echo x > \"$f\";"
                  + " done")
          .succeed();
      assertThat(ann.call("send", "{}")).contains("label cannot be read");
    }
  }

  @Test
  void aToolOrATokenThatIsTakenAwayEndsItsCallsAndSparesTheRest() throws IOException {
    here.write("tokens", "first\nsecond\n");
    try (HttpMcpServer gateway = serve("--token-file", "tokens");
        ScriptedHttpClient ann = new ScriptedHttpClient(gateway.url, "ann-token", Era.LEGACY);
        ScriptedHttpClient first = new ScriptedHttpClient(gateway.url, "first", Era.LEGACY);
        ScriptedHttpClient second = new ScriptedHttpClient(gateway.url, "second", Era.LEGACY)) {
      assertThat(ann.call("peek", "{}"))
          .contains("open to all")
          .doesNotContain("ann-token", "second");

      int nap = ann.beginCall("nap", "{}");
      eventually("the call runs", () -> Operator.runs(gateway, "sleep 614"));
      configure("send");
      assertThat(ann.resultText(nap)).startsWith("error: ");
      ann.next("notifications/tools/list_changed");
      assertThat(ann.tools()).containsExactly("send");
      eventually("the call is dead", () -> !Operator.runs(gateway, "sleep 614"));

      nap = first.beginCall("nap", "{}");
      eventually("the call runs", () -> Operator.runs(gateway, "sleep 614"));
      here.write("tokens", "second\nthird\n");
      assertThat(status(first.request())).isEqualTo(401);
      assertThat(first.resultText(nap)).startsWith("error: ");
      assertThat(status(second.request())).isEqualTo(200);
      assertThat(callOnce(gateway, "third", Era.MODERN, "send")).isEqualTo("sent\n");
    }
  }

  @Test
  void anApprovedCallMeetsTheTagsThatItsUserHasGainedAtAnotherGateway() throws IOException {
    Operator operator = new Operator(here);
    try (HttpMcpServer one = serve();
        HttpMcpServer other = serve();
        ScriptedHttpClient ann = new ScriptedHttpClient(one.url, "ann-token", Era.MODERN)) {
      int call = ann.beginCall("ask", "{}");
      JsonNode approval = operator.awaitApproval();
      callOnce(other, "ann-token", Era.MODERN, "read");
      operator.decide("allow", approval);
      assertThat(ann.resultText(call)).contains("tagged hr");

      here.aegis("declassify", "user-ann", "hr").succeed();
      assertThat(ann.call("send", "{}")).isEqualTo("sent\n");
      assertThat(callOnce(other, "ann-token", Era.MODERN, "send")).isEqualTo("sent\n");
    }
  }

  @Test
  void tokensComeFromAPipeAndFromAFileOnceItIsOpenedUp() throws IOException {
    here.shell("mkfifo pipe").succeed();
    try (RunningCommand writer = here.shell("exec >pipe; sleep 0.2; echo piped").start();
        HttpMcpServer gateway = serve("--token-file", "pipe")) {
      writer.await();
      assertThat(callOnce(gateway, "piped", Era.MODERN, "send")).isEqualTo("sent\n");

      here.shell("echo later >next && chmod 0 next && mv next bob").succeed();
      eventually(
          "the operator is told", () -> gateway.started.stderr().contains("closed to this user"));
      here.shell("chmod 600 bob").succeed();
      assertThat(callOnce(gateway, "later", Era.MODERN, "send")).isEqualTo("sent\n");
    }
  }

  @Test
  void aTokenFileIsHiddenAsItGoesAndComes() throws IOException {
    try (HttpMcpServer gateway = serve();
        ScriptedHttpClient ann = new ScriptedHttpClient(gateway.url, "ann-token", Era.MODERN)) {
      Files.delete(here.path("bob"));
      eventually("the tool runs again", () -> ann.call("peek", "{}").contains("bob: No such file"));
      here.write("bob", "new-token");
      eventually(
          "the file is hidden", () -> ann.call("peek", "{}").contains("bob: Permission denied"));
    }
  }

  @Test
  void aGatewayDoesNotOpenUpWhenItsLastUserIsRemoved() throws IOException {
    try (HttpMcpServer gateway = serve();
        ScriptedHttpClient ann = new ScriptedHttpClient(gateway.url, "ann-token", Era.LEGACY)) {
      here.write("aegis.yaml", TOOLS.replace("users:", ""));

      assertThat(status(ann.request())).isEqualTo(401);
      assertThat(status(HttpRequest.newBuilder(gateway.url))).isEqualTo(401);
    }
  }

  @Test
  void aSharedOrMissingTokenIsRefusedWithTheFix() throws IOException {
    here.write("bob", "ann-token");
    here.aegis("serve", "--http", "0")
        .run()
        .assertComplained(1, "user \"bob\" has the same token as user-ann");
    Files.delete(here.path("bob"));
    assertThat(here.aegis("check").run().assertStatus(1).stderr())
        .contains("user \"bob\"", "is missing");
  }
}
