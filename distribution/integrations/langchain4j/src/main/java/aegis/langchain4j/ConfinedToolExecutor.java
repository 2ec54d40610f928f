package aegis.langchain4j;

import aegis.tools.ToolReply;
import aegis.tools.ToolSet;
import dev.langchain4j.agent.tool.ToolExecutionRequest;
import dev.langchain4j.data.message.Content;
import dev.langchain4j.data.message.ImageContent;
import dev.langchain4j.data.message.TextContent;
import dev.langchain4j.invocation.InvocationContext;
import dev.langchain4j.service.memory.ChatMemoryService;
import dev.langchain4j.service.tool.ToolExecutionResult;
import dev.langchain4j.service.tool.ToolExecutor;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Calls one tool in the conversation of the chat memory. An error is a result for the model. */
record ConfinedToolExecutor(ToolSet tools, String name) implements ToolExecutor {
  @Override
  public String execute(ToolExecutionRequest request, @Nullable Object memoryId) {
    return textOf(tools.call(conversation(memoryId), name, arguments(request)));
  }

  @Override
  public ToolExecutionResult executeWithContext(
      ToolExecutionRequest request, InvocationContext context) {
    return resultOf(tools.call(conversation(context.chatMemoryId()), name, arguments(request)));
  }

  @Override
  @SuppressWarnings("FutureReturnValueIgnored") // Cancelling cannot fail.
  public CompletableFuture<ToolExecutionResult> executeAsync(
      ToolExecutionRequest request, InvocationContext context) {
    CompletableFuture<ToolReply> call =
        tools.callAsync(conversation(context.chatMemoryId()), name, arguments(request));
    CompletableFuture<ToolExecutionResult> result = call.thenApply(ConfinedToolExecutor::resultOf);
    result.whenComplete((answer, failure) -> call.cancel(false));
    return result;
  }

  private static Object conversation(@Nullable Object memoryId) {
    return Objects.requireNonNullElse(memoryId, ChatMemoryService.DEFAULT);
  }

  private static String arguments(ToolExecutionRequest request) {
    return Objects.requireNonNullElse(request.arguments(), "");
  }

  /** Some models' services reject a result that is blank. */
  private static String textOf(ToolReply reply) {
    String text = reply.text();
    return text.isBlank() ? "(no output)" : text;
  }

  private static ToolExecutionResult resultOf(ToolReply reply) {
    ToolExecutionResult.Builder result =
        ToolExecutionResult.builder().isError(reply.isError()).result(reply);
    List<ToolReply.Image> images = reply.images();
    if (images.isEmpty()) {
      return result.resultText(textOf(reply)).build();
    }
    List<Content> contents = new ArrayList<>(List.of(TextContent.from(textOf(reply))));
    images.forEach(image -> contents.add(ImageContent.from(image.base64(), image.mimeType())));
    return result.resultContents(contents).build();
  }
}
