package aegis.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.BufferedReader;
import java.io.BufferedWriter;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/** The rows that go through {@code aegis serve}, and a bare MCP client on stdio for them. */
final class GatewayRows {
  private final BenchmarkContext stage;
  private final BufferedWriter requests;
  private final BufferedReader replies;
  private int id;

  private GatewayRows(BenchmarkContext stage, List<String> server) throws IOException {
    this.stage = stage;
    Process process = stage.program(server).start();
    stage.atEnd(
        () -> {
          process.destroy();
          process.onExit().join();
        });
    requests = process.outputWriter(UTF_8);
    replies = process.inputReader(UTF_8);
    ask(
        "initialize",
        "{'protocolVersion':'2025-06-18','capabilities':{},'clientInfo':{'name':'bench','version':'1'}}");
    send("{'jsonrpc':'2.0','method':'notifications/initialized'}");
    ask("tools/list", "{}");
  }

  static List<BenchmarkResult> command(BenchmarkContext stage, RatioTarget target)
      throws IOException, InterruptedException {
    GatewayRows gateway = serve(stage, new ConfinedTool(stage, "process", Job.TRUE, 2));
    return stage.race(
        new Contender("aegis serve", () -> gateway.call("tool", "{}", "")),
        PeerLaunchers.bubblewrap(stage, Job.TRUE),
        target,
        25);
  }

  static List<BenchmarkResult> echo(BenchmarkContext stage, RatioTarget target)
      throws IOException, InterruptedException {
    Path modules = PeerLaunchers.nodeModules(stage);
    Job server =
        Job.printing(
            "everything",
            "",
            PeerLaunchers.find("node", "nodejs"),
            modules.resolve("@modelcontextprotocol/server-everything/dist/index.js").toString(),
            "stdio");
    GatewayRows gateway =
        serve(
            stage,
            new ConfinedTool(stage, "process", server, 0)
                .asServer()
                .grant("read", modules.toString()));
    GatewayRows direct = new GatewayRows(stage, server.command);
    return stage.race(
        new Contender(
            "aegis serve", () -> gateway.call("tool__echo", "{'message':'hello'}", "hello")),
        new Contender(
            "the server directly", () -> direct.call("echo", "{'message':'hello'}", "hello")),
        target,
        1);
  }

  /** The time for each tool in a list of them all. */
  static List<BenchmarkResult> tools(BenchmarkContext stage, RatioTarget target)
      throws IOException, InterruptedException {
    return stage.race(listing(stage, 1000), listing(stage, 100), target, 5);
  }

  private static Contender listing(BenchmarkContext stage, int count) throws IOException {
    GatewayRows gateway =
        serve(stage, new ConfinedTool(stage, "process", Job.TRUE, 0).write(count));
    return new Contender(
        count + " tools",
        count,
        () -> {
          if (gateway.ask("tools/list", "{}").path("tools").size() != count) {
            throw stage.failure("the list is not whole");
          }
        });
  }

  private static GatewayRows serve(BenchmarkContext stage, ConfinedTool tool) throws IOException {
    return serve(stage, tool.write(1));
  }

  private static GatewayRows serve(BenchmarkContext stage, Path config) throws IOException {
    return new GatewayRows(
        stage, List.of(BenchmarkContext.LAUNCHER, "serve", "--config", config.toString()));
  }

  private void call(String tool, String arguments, String expected) throws IOException {
    JsonNode result = ask("tools/call", "{'name':'" + tool + "','arguments':" + arguments + "}");
    if (result.path("isError").asBoolean()
        || !result.at("/content/0/text").asText().contains(expected)) {
      throw stage.failure(tool + " answered " + result);
    }
  }

  private JsonNode ask(String method, String parameters) throws IOException {
    id++;
    send("{'jsonrpc':'2.0','id':" + id + ",'method':'" + method + "','params':" + parameters + "}");
    for (String line; (line = replies.readLine()) != null; ) {
      JsonNode reply = BenchmarkContext.JSON.readTree(line);
      if (reply.has("error")) {
        throw stage.failure(method + " failed with " + reply.path("error"));
      }
      if (reply.has("result") && reply.path("id").asInt() == id) {
        return reply.path("result");
      }
    }
    throw stage.failure("the server ended");
  }

  private void send(String json) throws IOException {
    requests.write(json.replace('\'', '"') + "\n");
    requests.flush();
  }
}
