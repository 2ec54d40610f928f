package com.example.agent;

import aegis.host.Conversation;
import aegis.host.config.Config;
import aegis.host.config.Tool;
import dev.langchain4j.agent.tool.ToolSpecification;
import dev.langchain4j.model.chat.ChatModel;
import dev.langchain4j.service.AiServices;
import dev.langchain4j.service.tool.ToolExecutor;
import java.util.LinkedHashMap;
import java.util.Map;

/** An agent that can do what its config grants, and nothing else. */
public interface Assistant {
  String ask(String question);

  /** Gives any model the config's tools. Closing the conversation revokes them all. */
  static Assistant of(ChatModel model, Config config, Conversation conversation) {
    Map<ToolSpecification, ToolExecutor> tools = new LinkedHashMap<>();
    for (Tool tool : config.tools()) {
      tools.put(
          ConfinedTool.describe(tool), new ConfinedTool(conversation.grant(tool).capability()));
    }
    return AiServices.builder(Assistant.class).chatModel(model).tools(tools).build();
  }
}
