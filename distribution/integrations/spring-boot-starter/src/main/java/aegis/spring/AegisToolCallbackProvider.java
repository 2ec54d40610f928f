package aegis.spring;

import static java.util.Objects.requireNonNull;

import aegis.tools.ToolDescription;
import aegis.tools.ToolReply;
import aegis.tools.ToolSet;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.ai.chat.client.advisor.api.MemoryAdvisor;
import org.springframework.ai.chat.model.ToolContext;
import org.springframework.ai.tool.ToolCallback;
import org.springframework.ai.tool.ToolCallbackProvider;
import org.springframework.ai.tool.definition.DefaultToolDefinition;
import org.springframework.ai.tool.definition.ToolDefinition;

/**
 * Gives Spring AI confined tools. A call belongs to the conversation that its tool context names
 * under {@link MemoryAdvisor#CONVERSATION_ID}, which {@link AegisConversationAdvisor} sees to. All
 * other calls share the conversation {@code default}.
 */
public final class AegisToolCallbackProvider implements ToolCallbackProvider {
  private static final String DEFAULT_CONVERSATION = "default";

  private final ToolSet tools;

  /** Offers these tools, which the caller still has to close. */
  public AegisToolCallbackProvider(ToolSet tools) {
    this.tools = requireNonNull(tools);
  }

  /** Returns the tools that are offered now. */
  @Override
  public ToolCallback[] getToolCallbacks() {
    return tools.list().stream()
        .map(tool -> new Callback(tools, tool))
        .toArray(ToolCallback[]::new);
  }

  private record Callback(ToolSet tools, ToolDescription tool) implements ToolCallback {
    @Override
    public ToolDefinition getToolDefinition() {
      String description = tool.description().isBlank() ? tool.name() : tool.description();
      return new DefaultToolDefinition(tool.name(), description, tool.inputSchema());
    }

    @Override
    public String call(String arguments) {
      return call(arguments, null);
    }

    /** Spring AI has no flag for an error, and by a setting an exception would end the chat. */
    @Override
    public String call(@Nullable String arguments, @Nullable ToolContext context) {
      Object id = context == null ? null : context.getContext().get(MemoryAdvisor.CONVERSATION_ID);
      // A chat memory takes the id's text, so 7 and "7" are one conversation.
      ToolReply reply =
          tools.call(
              Objects.toString(id, DEFAULT_CONVERSATION),
              tool.name(),
              Objects.requireNonNullElse(arguments, ""));
      String text = reply.text();
      return (reply.isError() ? "Error: " : "") + (text.isBlank() ? "(no output)" : text);
    }
  }
}
