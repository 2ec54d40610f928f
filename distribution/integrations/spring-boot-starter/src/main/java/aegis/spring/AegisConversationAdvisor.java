package aegis.spring;

import org.springframework.ai.chat.client.ChatClientRequest;
import org.springframework.ai.chat.client.ChatClientResponse;
import org.springframework.ai.chat.client.advisor.ToolCallingAdvisor;
import org.springframework.ai.chat.client.advisor.api.AdvisorChain;
import org.springframework.ai.chat.client.advisor.api.BaseAdvisor;
import org.springframework.ai.chat.client.advisor.api.MemoryAdvisor;
import org.springframework.ai.model.tool.ToolCallingChatOptions;

/**
 * Copies the id of the session or chat memory from a request's advisor parameters to its tool
 * context, so that each is one conversation. The starter adds it to Spring's {@code
 * ChatClient.Builder} bean. Add it yourself to a client that you build in another way.
 */
public final class AegisConversationAdvisor implements BaseAdvisor {
  /** Creates the advisor, which has no state. */
  public AegisConversationAdvisor() {}

  @Override
  public ChatClientRequest before(ChatClientRequest request, AdvisorChain chain) {
    Object id = request.context().get(MemoryAdvisor.CONVERSATION_ID);
    if (id == null || !(request.prompt().getOptions() instanceof ToolCallingChatOptions options)) {
      return request;
    }
    ToolCallingChatOptions named =
        options.mutate().toolContext(MemoryAdvisor.CONVERSATION_ID, id).build();
    return request.mutate().prompt(request.prompt().mutate().chatOptions(named).build()).build();
  }

  @Override
  public ChatClientResponse after(ChatClientResponse response, AdvisorChain chain) {
    return response;
  }

  /** It comes just before the advisor that calls the tools. */
  @Override
  public int getOrder() {
    return ToolCallingAdvisor.DEFAULT_ORDER - 1;
  }
}
