package com.example.agent;

import aegis.api.Capability;
import aegis.api.Outcome;
import aegis.api.Request;
import aegis.host.config.Tool;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.langchain4j.agent.tool.ToolExecutionRequest;
import dev.langchain4j.agent.tool.ToolSpecification;
import dev.langchain4j.model.chat.request.json.JsonObjectSchema;
import dev.langchain4j.model.chat.request.json.JsonRawSchema;
import dev.langchain4j.service.tool.ToolExecutor;
import java.util.List;
import java.util.Map;

/** Adapts a capability to a LangChain4j tool. Aegis itself validates the model's arguments. */
record ConfinedTool(Capability capability) implements ToolExecutor {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final String INPUT = "input";

  /** Returns what the model is told: the tool's parameters, and one more for its stdin. */
  static ToolSpecification describe(Tool tool) {
    JsonObjectSchema.Builder schema = JsonObjectSchema.builder();
    tool.parameters().forEach((name, json) -> schema.addProperty(name, JsonRawSchema.from(json)));
    schema.required(List.copyOf(tool.parameters().keySet()));
    schema.addStringProperty(INPUT, "The text for the tool's standard input");
    return ToolSpecification.builder()
        .name(tool.name())
        .description(tool.description())
        .parameters(schema.build())
        .build();
  }

  @Override
  public String execute(ToolExecutionRequest call, Object memoryId) {
    try {
      Outcome outcome = capability.invoke(request(JSON.readTree(call.arguments())));
      return outcome.succeeded()
          ? outcome.stdoutText()
          : outcome.stdoutText() + outcome.stderrText() + outcome.message();
    } catch (JsonProcessingException e) {
      return "The arguments are not JSON: " + e.getOriginalMessage();
    }
  }

  private static Request request(JsonNode arguments) {
    Request request = Request.of(arguments.path(INPUT).asText(""));
    for (Map.Entry<String, JsonNode> argument : arguments.properties()) {
      JsonNode value = argument.getValue();
      if (!argument.getKey().equals(INPUT)) {
        request =
            request.withArgument(
                argument.getKey(), value.isTextual() ? value.textValue() : value.toString());
      }
    }
    return request;
  }
}
