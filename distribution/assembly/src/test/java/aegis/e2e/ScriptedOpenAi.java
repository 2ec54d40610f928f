package aegis.e2e;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;

/**
 * Answers as OpenAI's endpoint for chat completions does. It runs each question with the tool
 * {@code shell}, and then repeats the result.
 */
final class ScriptedOpenAi implements AutoCloseable {
  private static final ObjectMapper JSON = new ObjectMapper();

  private final HttpServer server;

  ScriptedOpenAi() throws IOException {
    server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext("/v1/chat/completions", ScriptedOpenAi::answer);
    server.start();
  }

  String url() {
    return "http://127.0.0.1:" + server.getAddress().getPort() + "/v1";
  }

  private static void answer(HttpExchange exchange) throws IOException {
    try (exchange) {
      JsonNode request = JSON.readTree(exchange.getRequestBody());
      JsonNode last = request.path("messages").path(request.path("messages").size() - 1);
      ObjectNode reply =
          JSON.createObjectNode().put("id", "1").put("model", "scripted").put("created", 0);
      ObjectNode choice =
          reply.putArray("choices").addObject().put("index", 0).put("finish_reason", "stop");
      ObjectNode message = choice.putObject("message").put("role", "assistant");
      if (last.path("role").asText().equals("tool")) {
        message.set("content", last.path("content"));
      } else if (request.at("/tools/0/function/name").asText().equals("shell")) {
        choice.put("finish_reason", "tool_calls");
        ObjectNode call =
            message.putArray("tool_calls").addObject().put("id", "1").put("type", "function");
        JsonNode arguments = JSON.createObjectNode().set("input", last.path("content"));
        call.putObject("function").put("name", "shell").put("arguments", arguments.toString());
      } else {
        message.put("content", "I have no shell");
      }
      exchange.getResponseHeaders().set("Content-Type", "application/json");
      exchange.sendResponseHeaders(200, 0);
      exchange.getResponseBody().write(JSON.writeValueAsBytes(reply));
    }
  }

  @Override
  public void close() {
    server.stop(0);
  }
}
