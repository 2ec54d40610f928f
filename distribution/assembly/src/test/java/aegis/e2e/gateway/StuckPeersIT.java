package aegis.e2e.gateway;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.RunningCommand;
import aegis.e2e.fixture.UserWorkspace;
import aegis.e2e.gateway.ScriptedClient.Era;
import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Cancellations, deadlines and the end of a session wait for nothing that is stuck. */
class StuckPeersIT {
  private static final String CONFIG =
      """
      tools:
        shell: {command: [sh]}
        p: {mcp: [$puppet], read: [$NPM], allow: [roots]}
        hasty: {mcp: [$puppet], read: [$NPM], limits: {time: 2s}}
      """;

  private UserWorkspace here;

  @BeforeEach
  void configure() throws IOException {
    here = GatewayFixtures.workspace();
    GatewayFixtures.configure(here, CONFIG);
  }

  private static int sleep(ScriptedStdioClient agent, int seconds) {
    int id = agent.beginCall("shell", "{input:'sleep " + seconds + "'}");
    RunningCommand.eventually("it runs", () -> agent.runs("sleep " + seconds));
    return id;
  }

  @Test
  void aClientThatDoesNotReadHoldsUpNoCancellationOrDeadline() throws IOException {
    try (ScriptedStdioClient agent =
        ScriptedStdioClient.of(GatewayFixtures.serveInSmallHeap(here).builder(), Era.LEGACY)) {
      agent.tools();
      int first = sleep(agent, 611);
      agent.stopReading();
      try {
        agent.beginCall("p__flood", "{size:1000000,times:300}");
        agent.awaitStderr("\"p\" has stopped");
        agent.awaitStderr("8MiB of notifications unread");
        agent.begin("ping", "{}");
        agent.beginCall("hasty__hang", "{}");

        agent.cancel(first);

        RunningCommand.eventually("it is dead", () -> !agent.runs("sleep 611"));
        agent.awaitStderr("\"hasty\" did not answer");
        assertThat(agent.process.isAlive()).isTrue();
      } finally {
        agent.resumeReading();
      }
      assertThat(agent.ask("ping", "{}")).isEmpty();
    }
  }

  private Path auditHead() throws IOException {
    try (Stream<Path> files = Files.list(here.state())) {
      return files
          .filter(file -> file.getFileName().toString().startsWith("audit-"))
          .findFirst()
          .orElseThrow()
          .resolve("head");
    }
  }

  @Test
  void aSlowReloadHoldsUpOnlyTheChangedTool() throws IOException {
    Path runsc =
        here.write(
            "bin/runsc",
            """
            #!/bin/sh
            touch "$0.asked"
            while [ ! -e "$0.go" ]; do sleep 0.1; done
            exit 1
            """);
    here.command("chmod", "+x", runsc.toString()).succeed();
    String say = "tools:\n  say: {command: [echo, a], rung: process}\n";
    String shell = "  shell: {command: [sh], rung: process}\n";
    String slow = "  slow: {command: ['true'], rung: gvisor}\n";
    here.write("aegis.yaml", say + shell);
    ProcessBuilder serve =
        GatewayFixtures.serve(here).env("PATH", here.path("bin") + ":/usr/bin:/bin").builder();
    try (ScriptedStdioClient agent = ScriptedStdioClient.of(serve, Era.LEGACY)) {
      int running = sleep(agent, 613);
      here.write("aegis.yaml", say + shell + slow);
      RunningCommand.eventually("the probe runs", () -> Files.exists(here.path("bin/runsc.asked")));
      int waiting = agent.beginCall("slow", "{}");

      assertThat(agent.call("say", "{}")).isEqualTo("a\n");
      here.write("aegis.yaml", say + slow);
      assertThat(agent.resultText(running)).contains("changed or removed");
      assertThat(agent.tools()).containsExactly("say", "slow");

      here.write("bin/runsc.go", "");
      assertThat(agent.resultText(waiting)).contains("Unknown tool");
    }
  }

  @Test
  void aLockedAuditLogHoldsUpNoCancellation() throws IOException {
    try (ScriptedStdioClient agent = ScriptedStdioClient.of(here, Era.LEGACY)) {
      int command = sleep(agent, 612);
      agent.beginCall("p__ask", "{method:'roots/list'}");
      JsonNode question = agent.next("roots/list");
      int held;
      try (FileChannel head = FileChannel.open(auditHead(), StandardOpenOption.WRITE);
          FileLock lock = head.lock()) {
        agent.send(
            ScriptedClient.json(
                "{jsonrpc:'2.0',id:" + question.path("id") + ",result:{roots:[]}}"));
        int withdrawn = agent.beginCall("p__count", "{}");
        agent.cancel(withdrawn);
        held = agent.beginCall("p__count", "{}");

        agent.cancel(command);

        assertThat(agent.ask("ping", "{}")).isEmpty();
        RunningCommand.eventually("it is dead", () -> !agent.runs("sleep 612"));
        assertThat(lock.isValid()).isTrue();
      }
      // Had the cancellation waited for the log, this call would have been refused by then.
      assertThat(agent.resultText(held)).isEqualTo("1");
    }
  }

  @Test
  void theEndOfASessionKillsAServerThatDoesNotRead() throws IOException {
    try (HttpMcpServer gateway = HttpMcpServer.withTokens(here)) {
      ScriptedHttpClient agent = gateway.agent(Era.LEGACY);
      int call = agent.beginCall("p__deaf", "{}");
      agent.next("notifications/message");
      agent.beginCall("p__echo", "{say:'" + "x".repeat(4 << 20) + "'}");

      ScriptedHttpClient.HTTP
          .sendAsync(agent.request().DELETE().build(), BodyHandlers.discarding())
          .join();

      assertThat(agent.resultText(call)).contains("The conversation has ended");
      assertThat(gateway.started.process().descendants())
          .noneMatch(one -> one.info().commandLine().orElse("").endsWith("puppet.mjs"));
    }
  }
}
