package aegis.e2e.faults;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.Closeable;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * One MCP client, which may use several connections at once. Every client numbers its requests from
 * 1, so a gateway that told callers apart by that number would mix them up.
 */
final class McpClient implements Closeable {
  static final ObjectMapper JSON = new ObjectMapper();

  private static final String WITH_SESSIONS = "2025-11-25";
  private static final String STATELESS = "2026-07-28";
  private static final String VERSION = "MCP-Protocol-Version";
  private static final String SESSION = "Mcp-Session-Id";
  private static final String META = "io.modelcontextprotocol/";

  private final HostUnderTest host;
  private final Map<String, String> headers;
  private final AtomicInteger ids = new AtomicInteger();

  private McpClient(HostUnderTest host, Map<String, String> headers) {
    this.host = host;
    this.headers = headers;
  }

  /** Returns a client that shares one conversation with all other stateless ones. */
  static McpClient stateless(HostUnderTest host) {
    return new McpClient(host, Map.of(VERSION, STATELESS, "Mcp-Method", "tools/call"));
  }

  /** Returns a client with a conversation of its own, which ends when it is closed. */
  static McpClient withSession(HostUnderTest host) throws IOException {
    ObjectNode request = message("initialize").put("id", 0);
    ObjectNode params = request.putObject("params").put("protocolVersion", WITH_SESSIONS);
    params.putObject("capabilities");
    params.putObject("clientInfo").put("name", "faults").put("version", "1");
    try (HttpConnection connection = host.connect()) {
      connection.send("POST", Map.of(), request.toString());
      HttpConnection.Response response = connection.receive();
      String session = response.headers().get(SESSION);
      if (session == null) {
        throw new IOException("no session was opened: " + response);
      }
      Map<String, String> headers = Map.of(VERSION, WITH_SESSIONS, SESSION, session);
      connection.send("POST", headers, message("notifications/initialized").toString());
      connection.receive();
      return new McpClient(host, headers);
    }
  }

  private static ObjectNode message(String method) {
    return JSON.createObjectNode().put("jsonrpc", "2.0").put("method", method);
  }

  boolean hasSession() {
    return headers.containsKey(SESSION);
  }

  /** Sends a call, and returns the id of its request. */
  int send(HttpConnection connection, TestCall call) throws IOException {
    int id = ids.incrementAndGet();
    ObjectNode request = message("tools/call").put("id", id);
    ObjectNode params = request.putObject("params").put("name", call.tool().offeredName());
    params
        .putObject("arguments")
        .put("mode", call.mode().argument())
        .put("token", call.token())
        .put("input", call.token());
    Map<String, String> all = new HashMap<>(headers);
    if (!hasSession()) {
      all.put("Mcp-Name", call.tool().offeredName());
      params
          .putObject("_meta")
          .put(META + "protocolVersion", STATELESS)
          .putObject(META + "clientCapabilities");
    }
    connection.send("POST", all, request.toString());
    return id;
  }

  /** Returns the reply, which comes as the body or as the last event of a stream. */
  JsonNode receive(HttpConnection connection) throws IOException {
    HttpConnection.Response response = connection.receive();
    String reply =
        response
            .body()
            .lines()
            .map(line -> line.startsWith("data: ") ? line.substring("data: ".length()) : line)
            .filter(line -> line.startsWith("{"))
            .reduce("", (earlier, later) -> later);
    if (response.status() != 200 || reply.isEmpty()) {
      throw new IOException("no reply came: " + response);
    }
    return JSON.readTree(reply);
  }

  @Override
  public void close() throws IOException {
    if (hasSession()) {
      try (HttpConnection connection = host.connect()) {
        connection.send("DELETE", headers, "");
        connection.receive();
      }
    }
  }
}
