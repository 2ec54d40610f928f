package com.example.agent;

import aegis.langchain4j.AegisToolProvider;
import aegis.tools.ToolSet;
import dev.langchain4j.memory.chat.MessageWindowChatMemory;
import dev.langchain4j.model.chat.ChatModel;
import dev.langchain4j.service.AiServices;
import dev.langchain4j.service.MemoryId;
import dev.langchain4j.service.UserMessage;

/** An agent that can do what its tools are granted, and nothing else. */
public interface Assistant {
  String ask(@MemoryId String chat, @UserMessage String question);

  static Assistant of(ChatModel model, ToolSet tools) {
    return AiServices.builder(Assistant.class)
        .chatModel(model)
        .chatMemoryProvider(chat -> MessageWindowChatMemory.withMaxMessages(50))
        .toolProvider(new AegisToolProvider(tools))
        .build();
  }
}
