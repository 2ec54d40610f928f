package aegis.e2e.gateway;

import static aegis.e2e.fixture.RunningCommand.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.RunningCommand;
import aegis.e2e.fixture.UserWorkspace;
import aegis.e2e.gateway.ScriptedClient.Era;
import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Policy, approvals and revocation, as the operator and an agent on stdio meet them. */
class SteeringIT {
  private UserWorkspace here;
  private Operator operator;

  @BeforeEach
  void makeWorkspace() throws IOException {
    here = GatewayFixtures.workspace();
    operator = new Operator(here);
  }

  @Test
  void anApprovalIsForOneCallAndSilenceIsADenial() throws IOException {
    GatewayFixtures.configure(
        here,
        """
        tools:
          p: {mcp: [$puppet], read: [$NPM], approve: [count, progress]}
          quick: {command: [echo], approve: true, limits: {approval: 1s}}
        """);
    try (ScriptedStdioClient agent = ScriptedStdioClient.of(here, Era.LEGACY)) {
      int call =
          agent.begin(
              "tools/call",
              "{name:'p__count',arguments:{say:'a\\u001b[8mb'},_meta:{progressToken:7}}");
      assertThat(agent.next("notifications/progress").at("/params/message").asText())
          .contains("approval");
      JsonNode approval = operator.awaitApproval();
      assertThat(here.aegis("approvals", "list").succeed().stdout())
          .containsIgnoringCase("{\"say\":\"a\\u001b[8mb\"}");
      operator.decide("allow", approval);
      assertThat(agent.resultText(call)).isEqualTo("1");
      here.aegis("approvals", "allow", approval.path("id").asText())
          .run()
          .assertComplained(1, "no call waits");

      call = agent.beginCall("p__count", "{}");
      operator.decide("deny", operator.awaitApproval());
      assertThat(agent.resultText(call)).isEqualTo("error: Refused: the operator denied this call");
      assertThat(agent.call("quick", "{}")).contains("did not approve this call in time");

      call = agent.beginCall("p__count", "{}");
      operator.awaitApproval();
      agent.cancel(call);
      eventually("it is withdrawn", () -> operator.ps().path("approvals").isEmpty());
      assertThat(agent.call("p__heard", "{}")).containsOnlyOnce("\"name\":\"count\"");
    }
  }

  @Test
  void aServerGetsNothingThatThePolicyOrTheOperatorHasNotSeen() throws IOException {
    GatewayFixtures.configure(
        here, "tools: {p: {mcp: [$puppet], read: [$NPM], deny: [die], approve: [count]}}");
    try (ScriptedStdioClient agent = ScriptedStdioClient.of(here, Era.LEGACY)) {
      for (String params :
          List.of(
              "{name:'p__echo',Name:'die'}",
              "{name:'p__count',arguments:{},ARGUMENTS:{all:true}}")) {
        assertThat(agent.resultText(agent.begin("tools/call", params)))
            .contains("could take another key");
      }
      agent.send(
          ScriptedClient.json(
              "{jsonrpc:'2.0',id:99,method:'prompts/get',params:{name:'p__greet'},Method:'tools/call'}"));
      assertThat(agent.resultText(99)).contains("could take another key");

      int call = agent.begin("tools/call", "{name:'p__count',_meta:{progressToken:1,force:true}}");
      JsonNode approval = operator.awaitApproval();
      assertThat(approval.path("otherParams")).hasToString("{\"_meta\":{\"force\":true}}");
      operator.decide("allow", approval);
      assertThat(agent.resultText(call)).isEqualTo("1");
      assertThat(agent.call("p__heard", "{}"))
          .contains("force")
          .doesNotContain("Name", "ARGUMENTS", "Method");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"process", "process-landlock"})
  void aToolCannotReachTheSocketThatApproves(String rung) throws IOException {
    here.require(rung)
        .write(
            "aegis.yaml",
            "tools: {py: {command: [/usr/bin/python3], rung: %s, read: ['%s']}}"
                .formatted(rung, here.state().getParent()));
    try (ScriptedStdioClient agent = ScriptedStdioClient.of(here, Era.LEGACY)) {
      String socket =
          here.shell("cd \"$AEGIS_STATE\" && echo private-*/*.sock").succeed().stdout().strip();
      String connect =
          "import os, socket; os.chdir(\"%s\"); s = socket.socket(socket.AF_UNIX); print(s.connect_ex(\"%s\") == 0 and b\"decide\" in s.recv(999))"
              .formatted(here.state(), socket);

      here.command("/usr/bin/python3", "-c", connect).run().assertPrinted("True\n");
      assertThat(agent.call("py", "{input:'" + connect + "'}")).isEqualTo("False\n");
    }
  }

  @Test
  void aWorkspacesToolsFollowThePolicyToo() throws IOException {
    here.write(
        "aegis.yaml",
        "tools: {dev: {workspace: true, only: ['*_file', shel], deny: [edit_file], approve:"
            + " [write_file]}}");
    assertThat(here.aegis("check").succeed().stderr())
        .contains(
            "aegis.yaml:1: tool \"dev\": only: \"shel\" matches none", "Did you mean \"shell\"?");
    try (ScriptedStdioClient agent = ScriptedStdioClient.of(here, Era.MODERN)) {
      assertThat(agent.tools()).containsExactly("dev__read_file", "dev__write_file");
      assertThat(agent.call("dev__shell", "{command:'true'}")).contains("Unknown tool");

      int call = agent.beginCall("dev__write_file", "{path:'/tmp/a',content:'b'}");
      operator.decide("allow", operator.awaitApproval());
      assertThat(agent.resultText(call)).isEqualTo("wrote /tmp/a");
    }
  }

  @Test
  void aRevokedToolDiesAndStaysRevokedUntilItIsRestored() throws IOException {
    here.write("aegis.yaml", "tools: {sh: {command: [sh]}}");
    try (RunningCommand follow = here.aegis("audit", "--follow").start()) {
      try (ScriptedStdioClient agent = ScriptedStdioClient.of(here, Era.LEGACY)) {
        int call = agent.beginCall("sh", "{input:'exec sleep 615'}");
        eventually("the call runs", () -> agent.runs("sleep 615"));
        here.aegis("revoke", "shh")
            .run()
            .assertComplained(1, "no running gateway has a tool", ": sh");
        here.aegis("revoke", "sh").succeed();

        assertThat(agent.resultText(call)).contains("revoked");
        assertThat(agent.runs("sleep 615")).isFalse();
        here.write("aegis.yaml", "tools: {sh: {command: [sh, -e]}}");
        agent.awaitStderr("aegis revoke --restore sh");
        assertThat(agent.tools()).isEmpty();
      }
      follow.awaitOutput("operation=revoke");
    }
    here.aegis("call", "sh").run().assertComplained(125, "is revoked");
    try (ScriptedStdioClient agent = ScriptedStdioClient.of(here, Era.LEGACY)) {
      assertThat(agent.call("sh", "{input:'echo yes'}")).contains("Unknown tool");
      assertThat(operator.ps().path("revoked")).hasToString("[\"sh\"]");
      here.aegis("revoke", "--restore", "sh").succeed();
      assertThat(agent.call("sh", "{input:'echo yes'}")).isEqualTo("yes\n");
    }
  }

  @Test
  void aPinnedServerStartsWhenItIsCalledAndNotWhenItIsListed() throws IOException {
    GatewayFixtures.configure(
        here, "tools: {p: {mcp: [$puppet], read: [$NPM], deny: [die, 'nothing*']}}");
    here.aegis("pins", "approve", "p").succeed();
    assertThat(here.aegis("check").succeed().stderr())
        .contains("deny: \"nothing*\" matches none")
        .doesNotContain("\"die\" matches");
    try (ScriptedStdioClient agent = ScriptedStdioClient.of(here, Era.LEGACY)) {
      assertThat(agent.tools()).contains("p__count").doesNotContain("p__die");
      assertThat(agent.call("p__die", "{}")).contains("Unknown tool");
      assertThat(agent.runs("puppet.mjs")).isFalse();

      assertThat(agent.call("p__count", "{}")).isEqualTo("1");
      assertThat(agent.runs("puppet.mjs")).isTrue();
    }
  }

  @Test
  void aGatewayWhoseOnlyToolCannotRunStaysAndTakesItUp() throws IOException {
    here.write("aegis.yaml", "tools: {list: {command: [ls, later], read: [later]}}");
    try (ScriptedStdioClient agent = ScriptedStdioClient.of(here, Era.LEGACY)) {
      assertThat(agent.tools()).isEmpty();
      here.write("later/a", "");
      agent.next("notifications/tools/list_changed");
      assertThat(agent.call("list", "{}")).isEqualTo("a\n");
    }
  }
}
