package aegis.spring;

import java.util.List;
import org.springframework.ai.chat.messages.AssistantMessage;
import org.springframework.ai.chat.messages.Message;
import org.springframework.ai.chat.messages.ToolResponseMessage;
import org.springframework.ai.chat.model.ChatModel;
import org.springframework.ai.chat.model.ChatResponse;
import org.springframework.ai.chat.model.Generation;
import org.springframework.ai.chat.prompt.ChatOptions;
import org.springframework.ai.chat.prompt.Prompt;
import org.springframework.ai.model.tool.ToolCallingChatOptions;
import reactor.core.publisher.Flux;

/** Takes each question as a tool's name and arguments, and answers with that call's result. */
final class ScriptedModel implements ChatModel {
  @Override
  public ChatResponse call(Prompt prompt) {
    Message last = prompt.getLastUserOrToolResponseMessage();
    AssistantMessage reply;
    if (last instanceof ToolResponseMessage result) {
      reply = new AssistantMessage(result.getResponses().get(0).responseData());
    } else {
      String[] words = last.getText().split(" ", 2);
      reply =
          AssistantMessage.builder()
              .toolCalls(
                  List.of(new AssistantMessage.ToolCall("1", "function", words[0], words[1])))
              .build();
    }
    return new ChatResponse(List.of(new Generation(reply)));
  }

  @Override
  public Flux<ChatResponse> stream(Prompt prompt) {
    return Flux.just(call(prompt));
  }

  @Override
  public ChatOptions getOptions() {
    return ToolCallingChatOptions.builder().build();
  }
}
