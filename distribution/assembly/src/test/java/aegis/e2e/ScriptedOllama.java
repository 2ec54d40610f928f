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
 * Answers as Ollama's chat endpoint does. It runs each question with the tool {@code shell}, and
 * then repeats the result.
 */
final class ScriptedOllama implements AutoCloseable {
  private static final ObjectMapper JSON = new ObjectMapper();

  private final HttpServer server;

  ScriptedOllama() throws IOException {
    server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext("/api/chat", ScriptedOllama::answer);
    server.start();
  }

  String url() {
    return "http://127.0.0.1:" + server.getAddress().getPort();
  }

  private static void answer(HttpExchange exchange) throws IOException {
    try (exchange) {
      JsonNode request = JSON.readTree(exchange.getRequestBody());
      JsonNode last = request.path("messages").path(request.path("messages").size() - 1);
      ObjectNode reply = JSON.createObjectNode().put("model", "scripted").put("done", true);
      ObjectNode message = reply.putObject("message").put("role", "assistant").put("content", "");
      if (last.path("role").asText().equals("tool")) {
        message.set("content", last.path("content"));
      } else if (request.at("/tools/0/function/name").asText().equals("shell")) {
        ObjectNode call = message.putArray("tool_calls").addObject().put("id", "1");
        call.putObject("function")
            .put("name", "shell")
            .putObject("arguments")
            .set("input", last.path("content"));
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
