package aegis.tools;

import static java.util.Objects.requireNonNull;

import aegis.api.Capability;
import aegis.host.config.Tool;
import aegis.mcp.InProcessCommand;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;

/** A fixed set of capabilities that the application has granted itself. */
final class GrantedTools implements ToolSet {
  private final List<ToolDescription> descriptions = new ArrayList<>();
  private final Map<String, InProcessCommand> commands = new HashMap<>();

  GrantedTools(Collection<Tool> definitions, List<Capability> capabilities) {
    for (Capability capability : capabilities) {
      InProcessCommand command =
          new InProcessCommand(definitionOf(capability.name(), definitions), capability);
      ToolDescription description = new ToolDescription(command.definition());
      if (commands.put(description.name(), command) != null) {
        throw new IllegalArgumentException(
            "two capabilities would be offered as \"%s\". Rename one"
                .formatted(description.name()));
      }
      descriptions.add(description);
    }
  }

  private static Tool definitionOf(String name, Collection<Tool> definitions) {
    Tool tool =
        definitions.stream().filter(each -> each.name().equals(name)).findFirst().orElse(null);
    if (tool == null) {
      throw new IllegalArgumentException(
          "no definition is named \"%s\". Add one, or name the capability as one of %s"
              .formatted(name, definitions.stream().map(Tool::name).toList()));
    }
    if (tool.isMcp() || tool.workspace().isWorkspace()) {
      throw new IllegalArgumentException(
          tool + " is a server or a workspace. Offer it with ConfiguredTools");
    }
    return tool;
  }

  @Override
  public List<ToolDescription> list() {
    return List.copyOf(descriptions);
  }

  @Override
  public CompletableFuture<ToolReply> callAsync(
      Object conversation, String name, String arguments) {
    InProcessCommand command = commands.get(requireNonNull(name, "name"));
    return command == null
        ? CompletableFuture.completedFuture(
            ToolReply.error("Unknown tool. The tools are: " + new TreeSet<>(commands.keySet())))
        : ToolReply.of(command.call(requireNonNull(arguments, "arguments")));
  }
}
