package aegis.mcp.command;

import static java.nio.charset.StandardCharsets.UTF_8;

import aegis.api.Outcome;
import aegis.mcp.wire.Json;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.Base64;

/** Results of {@code tools/call} that the gateway words itself. */
public final class ToolResult {
  private ToolResult() {}

  /** Returns a failure that the model gets to read, unlike a JSON-RPC error. */
  public static ObjectNode error(String message) {
    ObjectNode result = Json.object();
    addText(result.putArray("content"), message);
    return result.put("isError", true);
  }

  /** Returns stdout; then stderr, if there is any; then how the tool ended, unless it succeeded. */
  public static ObjectNode of(Outcome outcome) {
    ObjectNode result = Json.object();
    ArrayNode content = result.putArray("content");
    byte[] stdout = outcome.stdout();
    if (stdout.length > 0 || outcome.succeeded()) {
      try {
        addText(content, UTF_8.newDecoder().decode(ByteBuffer.wrap(stdout)).toString());
      } catch (CharacterCodingException notText) {
        addBytes(content, outcome, stdout);
      }
    }
    String stderr = outcome.stderrText();
    if (!stderr.isEmpty()) {
      addText(content, "stderr: " + stderr);
    }
    if (!outcome.succeeded()) {
      addText(content, outcome.message());
    }
    return result.put("isError", !outcome.succeeded());
  }

  private static void addBytes(ArrayNode content, Outcome outcome, byte[] stdout) {
    if (outcome instanceof Outcome.LimitExceeded) {
      // The limit may have cut a character in two.
      addText(content, outcome.stdoutText());
      return;
    }
    content
        .addObject()
        .put("type", "resource")
        .putObject("resource")
        .put("uri", "aegis:stdout")
        .put("mimeType", "application/octet-stream")
        .put("blob", Base64.getEncoder().encodeToString(stdout));
  }

  private static void addText(ArrayNode content, String text) {
    content.addObject().put("type", "text").put("text", text);
  }
}
