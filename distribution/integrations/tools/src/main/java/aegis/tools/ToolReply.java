package aegis.tools;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What a call gives the model. It names no rung. Immutable. */
public final class ToolReply {
  private final JsonNode result;

  private ToolReply(JsonNode result) {
    this.result = result;
  }

  static ToolReply error(String message) {
    ObjectNode result = JsonNodeFactory.instance.objectNode();
    result.putArray("content").addObject().put("type", "text").put("text", message);
    return new ToolReply(result.put("isError", true));
  }

  /** Returns the reply to a request, which is cancelled if the reply is. */
  @SuppressWarnings("FutureReturnValueIgnored") // Cancelling cannot fail.
  static CompletableFuture<ToolReply> of(CompletableFuture<JsonNode> request) {
    CompletableFuture<ToolReply> reply = request.thenApply(ToolReply::new);
    reply.whenComplete((answer, failure) -> request.cancel(false));
    return reply;
  }

  /** Tells whether the call was refused or failed, or the tool reported an error. */
  public boolean isError() {
    return result.path("isError").booleanValue();
  }

  /**
   * Returns the parts of the reply, each from the start of a line. For a command these are stdout,
   * stderr, and how it ended unless it succeeded. A part that is not text is only named.
   */
  public String text() {
    StringBuilder text = new StringBuilder();
    for (JsonNode part : result.path("content")) {
      if (!text.isEmpty() && text.charAt(text.length() - 1) != '\n') {
        text.append('\n');
      }
      text.append(textOf(part));
    }
    return text.isEmpty() && result.hasNonNull("structuredContent")
        ? result.path("structuredContent").toString()
        : text.toString();
  }

  private static String textOf(JsonNode part) {
    JsonNode body = part.has("resource") ? part.path("resource") : part;
    if (body.path("text").isTextual()) {
      return body.path("text").asText();
    }
    return Stream.of(part.path("type"), body.path("mimeType"), body.path("uri"))
        .filter(JsonNode::isTextual)
        .map(JsonNode::asText)
        .collect(Collectors.joining(" ", "[", "]"));
  }

  /** Returns the pictures in the reply, in order. */
  public List<Image> images() {
    List<Image> images = new ArrayList<>();
    for (JsonNode part : result.path("content")) {
      Image image = new Image(part.path("mimeType").asText(), part.path("data").asText());
      if (part.path("type").asText().equals("image")
          && image.mimeType.startsWith("image/")
          && !image.base64.isBlank()) {
        images.add(image);
      }
    }
    return List.copyOf(images);
  }

  /** Returns the whole reply as the JSON of MCP's {@code CallToolResult}. */
  public String json() {
    return result.toString();
  }

  /** Leaves out the content, which may be secret. */
  @Override
  public String toString() {
    return isError() ? "an error reply" : "a reply";
  }

  /** A picture in a reply. */
  public static final class Image {
    private final String mimeType;
    private final String base64;

    private Image(String mimeType, String base64) {
      this.mimeType = mimeType;
      this.base64 = base64;
    }

    /** Returns its type, such as {@code image/png}. */
    public String mimeType() {
      return mimeType;
    }

    /** Returns its bytes in Base64. */
    public String base64() {
      return base64;
    }
  }
}
