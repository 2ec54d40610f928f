package aegis.e2e.gateway;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/** A scripted MCP client with no SDK, so that a test controls and sees every message exactly. */
abstract class ScriptedClient implements AutoCloseable {
  static final String META = "io.modelcontextprotocol/";
  private static final String CAPABILITIES = "{sampling:{},elicitation:{},roots:{}}";
  private static final JsonMapper JSON =
      JsonMapper.builder()
          .enable(JsonReadFeature.ALLOW_SINGLE_QUOTES, JsonReadFeature.ALLOW_UNQUOTED_FIELD_NAMES)
          .build();

  /** The two eras of the protocol. */
  enum Era {
    LEGACY("2025-11-25"),
    MODERN("2026-07-28");

    final String version;

    Era(String version) {
      this.version = version;
    }
  }

  final Era era;
  private final List<JsonNode> unread = new ArrayList<>();
  private final StringBuilder transcript = new StringBuilder();
  private int count;

  ScriptedClient(Era era) {
    this.era = era;
  }

  /** Parses JSON, which may have single quotes and bare keys. */
  static JsonNode json(String text) {
    try {
      return JSON.readTree(text);
    } catch (JsonProcessingException e) {
      throw new UncheckedIOException(e);
    }
  }

  abstract void send(JsonNode message);

  /** Cancels a request in the way that the protocol version and the transport require. */
  void cancel(int id) {
    send(json("{jsonrpc:'2.0',method:'notifications/cancelled',params:{requestId:" + id + "}}"));
  }

  @Override
  public abstract void close();

  final synchronized void received(String line) {
    transcript.append(line).append('\n');
    unread.add(json(line));
    notifyAll();
  }

  /** Returns all that the gateway has sent. */
  final synchronized String transcript() {
    return transcript.toString();
  }

  /** Performs the handshake, and subscribes to changes of the tool list. */
  final void handshake() {
    if (era == Era.MODERN) {
      ask("server/discover", "{}");
      begin("subscriptions/listen", "{notifications:{toolsListChanged:true}}");
      next("notifications/subscriptions/acknowledged");
    } else {
      ask(
          "initialize",
          "{protocolVersion:'%s',capabilities:%s,clientInfo:{name:'test',version:'1'}}"
              .formatted(era.version, CAPABILITIES));
      send(json("{jsonrpc:'2.0',method:'notifications/initialized'}"));
    }
  }

  /** Sends a request, and returns its id. */
  final int begin(String method, String params) {
    ObjectNode request =
        JSON.createObjectNode().put("jsonrpc", "2.0").put("id", ++count).put("method", method);
    request.set("params", json(params));
    if (era == Era.MODERN) {
      request
          .withObject("/params/_meta")
          .put(META + "protocolVersion", era.version)
          .put(META + "logLevel", "info")
          .set(META + "clientCapabilities", json(CAPABILITIES));
    }
    send(request);
    return count;
  }

  final int beginCall(String tool, String arguments) {
    return begin("tools/call", "{name:'" + tool + "',arguments:" + arguments + "}");
  }

  /** Waits for a matching message, and removes it from the unread ones. */
  final synchronized JsonNode next(Predicate<JsonNode> wanted) {
    long deadline = System.nanoTime() + SECONDS.toNanos(90);
    while (true) {
      Optional<JsonNode> found = unread.stream().filter(wanted).findFirst();
      if (found.isPresent()) {
        unread.remove(found.get());
        return found.get();
      }
      assertThat(deadline - System.nanoTime())
          .as("time left, having got:%n%s", transcript)
          .isPositive();
      try {
        wait(1000);
      } catch (InterruptedException e) {
        throw new AssertionError(e);
      }
    }
  }

  final JsonNode next(String method) {
    return next(message -> message.path("method").asText().equals(method));
  }

  final JsonNode response(int id) {
    return next(message -> !message.has("method") && message.path("id").asInt() == id);
  }

  final JsonNode result(int id) {
    JsonNode response = response(id);
    assertThat(response.has("result")).as("%s is a result", response).isTrue();
    return response.path("result");
  }

  final JsonNode ask(String method, String params) {
    return result(begin(method, params));
  }

  /**
   * Returns the text of a call's result. A JSON-RPC error or an {@code isError} result has the
   * prefix {@code error: }.
   */
  final String resultText(int id) {
    JsonNode response = response(id);
    if (response.has("error")) {
      return "error: " + response.at("/error/message").asText();
    }
    return (response.at("/result/isError").asBoolean() ? "error: " : "")
        + String.join("|", response.at("/result/content").findValuesAsText("text"));
  }

  final String call(String tool, String arguments) {
    return resultText(beginCall(tool, arguments));
  }

  final List<String> tools() {
    return ask("tools/list", "{}")
        .path("tools")
        .valueStream()
        .map(tool -> tool.path("name").asText())
        .toList();
  }

  /**
   * Answers the server's request that a call causes, and returns the id that the call's final
   * response will have.
   */
  final int answer(int call, String params, String method, String answer) {
    if (era == Era.LEGACY) {
      send(json("{jsonrpc:'2.0',id:%s,result:%s}".formatted(next(method).path("id"), answer)));
      return call;
    }
    JsonNode asked = result(call);
    String key = asked.path("inputRequests").fieldNames().next();
    assertThat(asked.path("inputRequests").path(key).path("method").asText()).isEqualTo(method);
    ObjectNode retry = (ObjectNode) json(params);
    retry.set("requestState", asked.path("requestState"));
    retry.putObject("inputResponses").set(key, json(answer));
    return begin("tools/call", retry.toString());
  }
}
