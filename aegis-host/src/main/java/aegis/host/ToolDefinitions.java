package aegis.host;

import aegis.host.config.Tool;
import java.util.HashSet;
import java.util.List;
import java.util.Map;

/** Compares tools by their settings alone, which takes no probe and no look at any file. */
final class ToolDefinitions {
  private ToolDefinitions() {}

  /** Tells whether two tools differ in nothing but their descriptions. */
  static boolean areSame(Tool one, Tool other) {
    return settings(one).equals(settings(other));
  }

  private static List<Object> settings(Tool tool) {
    return List.of(
        tool.command(),
        tool.isMcp(),
        tool.prefix(),
        tool.allowed(),
        tool.network(),
        tool.secrets().stream()
            .map(
                s ->
                    List.of(
                        s.name(),
                        s.variable(),
                        s.file(),
                        s.hosts(),
                        s.requests(),
                        s.methods(),
                        s.paths()))
            .toList(),
        tool.warm(),
        tool.cleared(),
        tool.refusedTaints(),
        tool.rungs(),
        tool.required(),
        tool.rungs().stream().map(rung -> tool.options().getOrDefault(rung, Map.of())).toList(),
        tool.image(),
        tool.args(),
        new HashSet<>(tool.readable()),
        new HashSet<>(tool.writable()),
        new HashSet<>(tool.hidden()),
        tool.home(),
        tool.cwd(),
        tool.allowsTrace(),
        tool.workspace(),
        tool.gateway(),
        tool.variables(),
        tool.hostVariables(),
        tool.parameters(),
        tool.limits(),
        tool.label());
  }
}
