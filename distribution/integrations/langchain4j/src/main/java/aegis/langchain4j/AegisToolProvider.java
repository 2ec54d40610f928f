package aegis.langchain4j;

import static java.util.Objects.requireNonNull;

import aegis.tools.ToolDescription;
import aegis.tools.ToolSet;
import dev.langchain4j.service.tool.ToolProvider;
import dev.langchain4j.service.tool.ToolProviderRequest;
import dev.langchain4j.service.tool.ToolProviderResult;

/**
 * Gives an AI service confined tools. Each chat memory id is one conversation, with its own label,
 * servers and workspaces. The tools are listed anew for each invocation of the service.
 *
 * <pre>{@code
 * try (ConfiguredTools tools = ConfiguredTools.open(Path.of("aegis.yaml"))) {
 *   Assistant assistant = AiServices.builder(Assistant.class)
 *       .chatModel(model)
 *       .toolProvider(new AegisToolProvider(tools))
 *       .build();
 * }
 * }</pre>
 */
public final class AegisToolProvider implements ToolProvider {
  private final ToolSet tools;

  /** Offers these tools, which the caller still has to close. */
  public AegisToolProvider(ToolSet tools) {
    this.tools = requireNonNull(tools);
  }

  @Override
  public ToolProviderResult provideTools(ToolProviderRequest request) {
    ToolProviderResult.Builder result = ToolProviderResult.builder();
    for (ToolDescription tool : tools.list()) {
      result.add(ToolSpecifications.of(tool), new ConfinedToolExecutor(tools, tool.name()));
    }
    return result.build();
  }
}
