package aegis.mcp.command;

import static java.nio.charset.StandardCharsets.UTF_8;

import aegis.api.Outcome;
import aegis.mcp.wire.Json;
import aegis.mcp.wire.RpcMessage;
import aegis.mcp.wire.Utf8Text;
import aegis.workspace.StepResult;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.Reader;
import java.io.Writer;
import java.nio.ByteBuffer;
import java.util.List;

/** Builds the results of {@code tools/call} that come from the gateway itself. */
public final class ToolResult {
  private static final byte[] STDERR = "stderr: ".getBytes(UTF_8);
  private static final String NOTE = "aegis: ";

  private ToolResult() {}

  /** Returns an error result. The model sees it, which is not true of a JSON-RPC error. */
  public static ObjectNode error(String message) {
    ObjectNode result = Json.object();
    addText(result.putArray("content"), message);
    return result.put("isError", true);
  }

  /**
   * Returns stdout; then stderr and the notes, if there are any; then how the tool ended, unless it
   * succeeded.
   */
  public static ObjectNode of(Outcome outcome) {
    ObjectNode result = Json.object();
    ArrayNode content = result.putArray("content");
    byte[] stdout = outcome.stdout();
    if (stdout.length > 0 || outcome.succeeded()) {
      // A limit may have cut a character in two.
      if (outcome instanceof Outcome.LimitExceeded || isUtf8(stdout)) {
        addText(content, stdout);
      } else {
        // Text in another encoding is still mostly readable. The blob keeps the exact bytes.
        if (looksLikeText(stdout)) {
          addText(content, stdout);
        }
        addBlob(content, stdout);
      }
    }
    byte[] stderr = outcome.stderr();
    if (stderr.length > 0) {
      addText(
          content,
          ByteBuffer.allocate(STDERR.length + stderr.length).put(STDERR).put(stderr).array());
    }
    outcome.notes().forEach(note -> addText(content, NOTE + note));
    if (!outcome.succeeded()) {
      addText(content, outcome.message());
    }
    return result.put("isError", !outcome.succeeded());
  }

  /** As {@link #of(Outcome)}, for a step. Output that is not UTF-8 comes as text all the same. */
  public static ObjectNode of(StepResult step) {
    ObjectNode result = Json.object();
    ArrayNode content = result.putArray("content");
    if (step.stdout().length > 0 || step.succeeded()) {
      addText(content, step.stdout());
    }
    if (step.stderr().length > 0) {
      addText(content, new String(STDERR, UTF_8) + step.stderrText());
    }
    withNotes(result, step.notes());
    if (!step.succeeded()) {
      addText(content, step.message());
    }
    return result.put("isError", !step.succeeded());
  }

  public static ObjectNode text(String text, List<String> notes) {
    ObjectNode result = Json.object();
    addText(result.putArray("content"), text);
    return withNotes(result, notes).put("isError", false);
  }

  public static ObjectNode image(byte[] picture, String mimeType) {
    ObjectNode result = Json.object();
    result
        .putArray("content")
        .addObject()
        .put("type", "image")
        .put("mimeType", mimeType)
        .put("data", picture);
    return result.put("isError", false);
  }

  /** Adds Aegis's own remarks to one of these results. */
  public static ObjectNode withNotes(ObjectNode result, List<String> notes) {
    notes.forEach(note -> addText(result.withArrayProperty("content"), NOTE + note));
    return result;
  }

  /** Adds to a server's answer to {@code tools/call} what the server was denied meanwhile. */
  public static void addNotes(RpcMessage response, List<String> notes) {
    for (String note : notes) {
      if (response.isError()) {
        ObjectNode error = response.error();
        error.put("message", error.path("message").asText() + "\n" + NOTE + note);
      } else if (response.result().get("content") instanceof ArrayNode content) {
        addText(content, NOTE + note);
      }
    }
  }

  /** Tells whether the bytes have no NUL, and at least three in four are printable ASCII. */
  private static boolean looksLikeText(byte[] bytes) {
    long plain = 0;
    for (byte each : bytes) {
      if (each == 0) {
        return false;
      }
      plain += each >= ' ' || Character.isWhitespace(each) ? 1 : 0;
    }
    return 4 * plain >= 3L * bytes.length;
  }

  private static boolean isUtf8(byte[] bytes) {
    try (Reader text = new InputStreamReader(new ByteArrayInputStream(bytes), UTF_8.newDecoder())) {
      text.transferTo(Writer.nullWriter());
      return true;
    } catch (IOException notText) {
      return false;
    }
  }

  private static void addText(ArrayNode content, byte[] text) {
    content.addObject().put("type", "text").set("text", Utf8Text.node(text));
  }

  private static void addBlob(ArrayNode content, byte[] stdout) {
    content
        .addObject()
        .put("type", "resource")
        .putObject("resource")
        .put("uri", "aegis:stdout")
        .put("mimeType", "application/octet-stream")
        .put("blob", stdout);
  }

  private static void addText(ArrayNode content, String text) {
    content.addObject().put("type", "text").put("text", text);
  }
}
