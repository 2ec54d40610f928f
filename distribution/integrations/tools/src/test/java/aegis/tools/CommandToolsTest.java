package aegis.tools;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import aegis.api.Label;
import aegis.api.Outcome;
import aegis.api.Request;
import aegis.daemon.control.RevokedTools;
import aegis.host.Aegis;
import aegis.host.config.ConfigException;
import aegis.host.config.Tool;
import aegis.test.Outcomes;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

class CommandToolsTest extends ToolsFixture {
  private static final String SHELL = "  sh: {command: [sh], read: [words]}\n";
  private static final String SECRET_AND_SINK =
      """
        secret: {command: [cat, private], read: [private], secrecy: [hr]}
        post: {command: [tee, out/page], write: [out]}
      """;

  @Test
  void aCommandReadsWhatIsGrantedAndNoMore() throws IOException {
    ToolSet tools = open(SHELL);

    ToolReply granted = tools.call(1, "sh", input("cat words"));
    ToolReply denied = tools.call(1, "sh", input("printf start; cat private"));

    assertThat(granted.isError()).isFalse();
    assertThat(granted.text()).isEqualTo("Counts");
    assertThat(denied.isError()).isTrue();
    assertThat(denied.text())
        .startsWith("start\nstderr: cat: private: No such")
        .endsWith("exit code 1");
  }

  @Test
  void whateverAModelGetsWrongIsAReplyForIt() throws IOException {
    ToolSet tools =
        open("  say: {command: [echo, '{n}'], parameters: {n: {type: integer, maximum: 9}}}\n");
    Map<String, String> advice =
        Map.of(
            "{n",
            "not JSON",
            "[1]",
            "must be an object",
            "",
            "\"n\" is missing",
            "{\"n\": \"1\"}",
            "must be of type integer",
            "{\"n\": 10}",
            "does not fit its schema",
            "{\"n\": 1}, \"name\": \"other\"",
            "not JSON",
            "[" + "{},".repeat(2_000_000) + "1]",
            "more than 1000000 JSON values",
            input("x".repeat(17 << 20)),
            "longer than 16777216 bytes");

    advice.forEach(
        (arguments, words) -> {
          ToolReply reply = tools.call(1, "say", arguments);
          assertThat(reply.isError()).as(words).isTrue();
          assertThat(reply.text()).contains(words);
        });
    assertThat(tools.call(1, "nothing", "{}").text()).contains("Unknown tool");
    assertThat(tools.call(1, "say", "{\"n\": 9}").text()).isEqualTo("9\n");
  }

  @Test
  void eachIdHasItsOwnLabelUntilItIsEnded() throws IOException {
    ConfiguredTools tools = open(SECRET_AND_SINK);
    assertThat(tools.call(List.of(7), "secret", "").text()).isEqualTo("private");

    assertThat(tools.call(new ArrayList<>(List.of(7)), "post", input("leak")).text())
        .contains("hr");
    assertThat(exists("out/page")).isFalse();
    assertThat(tools.call("[7]", "post", input("other")).isError()).isFalse();
    assertThat(tools.conversation("[7]").name())
        .isNotEqualTo(tools.conversation(List.of(7)).name());

    tools.end(List.of(7));
    assertThat(tools.call(List.of(7), "post", input("anew")).isError()).isFalse();
  }

  @Test
  void aLabelCanBeCarriedAcrossARestartAndDeclassified() throws IOException {
    ConfiguredTools before = open(SECRET_AND_SINK);
    before.call(1, "secret", "");
    Label saved = before.conversation(1).label();
    before.close();

    ConfiguredTools after = open(SECRET_AND_SINK);
    after.conversation(1).receive(saved);
    assertThat(after.call(1, "post", input("leak")).isError()).isTrue();

    after.conversation(1).declassify(saved);
    assertThat(after.call(1, "post", input("allowed")).isError()).isFalse();
  }

  @Test
  void cancellingEndingAndClosingEachKillTheTool() throws Exception {
    ConfiguredTools tools = open(SHELL);
    List<String> heard = new CopyOnWriteArrayList<>();
    tools.addListener((tool, outcome, elapsed) -> heard.add(tool + " " + outcome));
    List<Consumer<CompletableFuture<ToolReply>>> ways =
        List.of(call -> call.cancel(false), call -> tools.end(1), call -> tools.close());

    for (Consumer<CompletableFuture<ToolReply>> stop : ways) {
      CompletableFuture<ToolReply> call = tools.callAsync(1, "sh", input("sleep 601"));
      eventually(() -> runs("601"));
      assertThat(tools.status().calls()).isOne();

      stop.accept(call);

      eventually(() -> !runs("601") && call.isDone());
    }
    assertThat(heard).containsExactly("sh cancelled", "sh error", "sh error");
    assertThat(tools.status().calls()).isZero();
    assertThatThrownBy(() -> tools.call(1, "sh", "")).hasMessageContaining("closed");
  }

  @Test
  void aToolThatCannotRunStopsTheOpeningWithTheFix() {
    assertThatThrownBy(() -> builder("  box: {command: [sh], rung: gvisor}\n").open())
        .isInstanceOf(ConfigException.class)
        .hasMessageContainingAll(
            "aegis.yaml:2", "\"gvisor\" is not installed", "dev.aegis:aegis-rung-");
    assertThatThrownBy(() -> ConfiguredTools.open(folder.resolve("none.yaml")))
        .hasMessageContainingAll("none.yaml", "Create it");
  }

  @Test
  void noConfigCanChooseAScriptAndNoHostVouchesForOne() throws IOException {
    assertThatThrownBy(() -> builder("  box: {command: [sh], rung: scripted}\n").open())
        .hasMessageContaining("\"scripted\" is not installed");
    Aegis host = open(SHELL).host();
    Outcome real =
        host.grant(Tool.builder("real").command("true").build())
            .capability()
            .invoke(Request.empty());

    assertThat(host.report(real).provenance()).isEqualTo("isolated-process");
    assertThat(Outcomes.provenance(real)).isEmpty();
    assertThatThrownBy(() -> host.report(Outcomes.withNotes(real)))
        .isInstanceOf(IllegalArgumentException.class);
  }

  @Test
  void anEditOfTheConfigIsTakenUpAndABrokenToolIsReported() throws Exception {
    ConfiguredTools tools = open(SHELL + "  old: {command: [cat]}\n");
    assertThat(names(tools)).containsExactly("sh", "old");

    write("aegis.yaml", "tools:\n  sh: {command: [sh], read: [gone]}\n  new: {command: [cat]}\n");

    eventually(() -> names(tools).equals(List.of("new")) && !tools.status().problems().isEmpty());
    assertThat(tools.call(1, "old", "").text()).contains("Unknown tool");
    assertThat(tools.status().problems().get("sh")).contains("gone");
  }

  @Test
  void aStoredRevocationReachesASecondSetOfToolsAndDoesNotStopAStart() throws Exception {
    open(SHELL);
    ConfiguredTools second = open(SHELL);
    assertThat(second.call(1, "sh", "").isError()).isFalse();

    new RevokedTools(folder.resolve("state")).add("sh");

    eventually(() -> second.call(1, "sh", "").isError());
    ToolsStatus later = open(SHELL).status();
    assertThat(later.revoked()).containsExactly("sh");
    assertThat(later.problems()).isEmpty();
  }

  @Test
  void eachConversationHasAWorkspaceThatOutlastsIdlenessAndThatTheApplicationApplies()
      throws Exception {
    ConfiguredTools tools =
        open(
            builder("  dev: {workspace: true, stage: [out]}\n" + SERVER.formatted(""))
                .idleTime(Duration.ofMillis(1)));
    tools.call(1, "dev__write_file", "{\"path\": \"out/new\", \"content\": \"text\"}");
    tools.call(1, "server__count", "");
    eventually(() -> !runs("server.sh"));

    assertThat(tools.call(1, "dev__shell", "{\"command\": \"cat out/new\"}").text())
        .isEqualTo("text");
    assertThat(tools.call(2, "dev__shell", "{\"command\": \"cat out/new\"}").text())
        .contains("No such file");
    assertThat(exists("out/new")).isFalse();
    assertThat(tools.workspace(3, "dev")).isEmpty();

    tools.workspace(1, "dev").orElseThrow().apply();
    assertThat(folder.resolve("out/new")).hasContent("text");
  }
}
