package com.example.agent;

import dev.langchain4j.agent.tool.ToolExecutionRequest;
import dev.langchain4j.data.message.AiMessage;
import dev.langchain4j.data.message.ChatMessage;
import dev.langchain4j.data.message.ToolExecutionResultMessage;
import dev.langchain4j.model.chat.ChatModel;
import dev.langchain4j.model.chat.request.ChatRequest;
import dev.langchain4j.model.chat.response.ChatResponse;
import java.util.ArrayDeque;
import java.util.Queue;

/** A model that makes the calls it was given, and then answers with the last one's result. */
final class ScriptedModel implements ChatModel {
  private final Queue<ToolExecutionRequest> script = new ArrayDeque<>();

  void willCall(String tool, String arguments) {
    script.add(ToolExecutionRequest.builder().id(tool).name(tool).arguments(arguments).build());
  }

  @Override
  public ChatResponse doChat(ChatRequest request) {
    ChatMessage last = request.messages().get(request.messages().size() - 1);
    AiMessage reply =
        script.isEmpty()
            ? AiMessage.from(((ToolExecutionResultMessage) last).text())
            : AiMessage.from(script.remove());
    return ChatResponse.builder().aiMessage(reply).build();
  }
}
