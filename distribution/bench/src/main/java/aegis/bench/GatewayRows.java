package aegis.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.BufferedReader;
import java.io.BufferedWriter;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The rows that go through {@code aegis serve}, and a bare MCP client on stdio for them. */
final class GatewayRows {
  private final BenchmarkContext context;
  private final BufferedWriter requests;
  private final BufferedReader replies;
  private int id;

  private GatewayRows(BenchmarkContext context, List<String> server) throws IOException {
    this.context = context;
    Process process = context.program(server).start();
    context.onClose(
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

  static List<BenchmarkResult> command(BenchmarkContext context, int warm, RatioTarget target)
      throws IOException, InterruptedException {
    GatewayRows gateway = serve(context, new BenchmarkTool(context, "process", Job.TRUE, warm));
    return context.compare(
        new Contender("aegis serve", () -> gateway.call("tool", "{}", "")),
        PeerLaunchers.bubblewrap(context, Job.TRUE),
        target,
        25);
  }

  static List<BenchmarkResult> echo(BenchmarkContext context, RatioTarget target)
      throws IOException, InterruptedException {
    Path modules = PeerLaunchers.nodeModules(context);
    Job server = echoServer(modules);
    GatewayRows gateway =
        serve(
            context,
            new BenchmarkTool(context, "process", server, 0)
                .asServer()
                .grant("read", modules.toString()));
    return context.compare(
        gateway.echoing("aegis serve", "tool__echo"), directEcho(context, server), target, 1);
  }

  /** The gateway and the init each relay a message. Here {@code cat} stands for each of them. */
  static List<BenchmarkResult> relayedEcho(BenchmarkContext context, RatioTarget target)
      throws IOException, InterruptedException {
    Job server = echoServer(PeerLaunchers.nodeModules(context));
    List<String> relayed =
        new ArrayList<>(List.of("sh", "-c", "cat | cat | \"$@\" | cat | cat", "-"));
    relayed.addAll(server.command);
    return context.compare(
        new GatewayRows(context, relayed).echoing("two relays", "echo"),
        directEcho(context, server),
        target,
        1);
  }

  private static Job echoServer(Path modules) throws IOException {
    return Job.printing(
        "everything",
        "",
        PeerLaunchers.find("node", "nodejs"),
        modules.resolve("@modelcontextprotocol/server-everything/dist/index.js").toString(),
        "stdio");
  }

  private static Contender directEcho(BenchmarkContext context, Job server) throws IOException {
    return new GatewayRows(context, server.command).echoing("the server directly", "echo");
  }

  private Contender echoing(String name, String tool) {
    return new Contender(name, () -> call(tool, "{'message':'hello'}", "hello"));
  }

  /** The time for each tool in a list of them all. */
  static List<BenchmarkResult> tools(BenchmarkContext context, RatioTarget target)
      throws IOException, InterruptedException {
    return context.compare(listing(context, 1000), listing(context, 100), target, 5);
  }

  private static Contender listing(BenchmarkContext context, int count) throws IOException {
    GatewayRows gateway =
        serve(context, new BenchmarkTool(context, "process", Job.TRUE, 0).write(count));
    return new Contender(
        count + " tools",
        count,
        () -> {
          if (gateway.ask("tools/list", "{}").path("tools").size() != count) {
            throw context.failure("the list is not whole");
          }
        });
  }

  private static GatewayRows serve(BenchmarkContext context, BenchmarkTool tool)
      throws IOException {
    return serve(context, tool.write(1));
  }

  private static GatewayRows serve(BenchmarkContext context, Path config) throws IOException {
    return new GatewayRows(
        context, List.of(BenchmarkContext.LAUNCHER, "serve", "--config", config.toString()));
  }

  private void call(String tool, String arguments, String expected) throws IOException {
    JsonNode result = ask("tools/call", "{'name':'" + tool + "','arguments':" + arguments + "}");
    if (result.path("isError").asBoolean()
        || !result.at("/content/0/text").asText().contains(expected)) {
      throw context.failure(tool + " answered " + result);
    }
  }

  private JsonNode ask(String method, String parameters) throws IOException {
    id++;
    send("{'jsonrpc':'2.0','id':" + id + ",'method':'" + method + "','params':" + parameters + "}");
    for (String line; (line = replies.readLine()) != null; ) {
      JsonNode reply = BenchmarkContext.JSON.readTree(line);
      if (reply.has("error")) {
        throw context.failure(method + " failed with " + reply.path("error"));
      }
      if (reply.has("result") && reply.path("id").asInt() == id) {
        return reply.path("result");
      }
    }
    throw context.failure("the server ended");
  }

  private void send(String json) throws IOException {
    requests.write(json.replace('\'', '"') + "\n");
    requests.flush();
  }
}
