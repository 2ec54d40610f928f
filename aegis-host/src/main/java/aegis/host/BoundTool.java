package aegis.host;

import aegis.api.Grant;
import aegis.api.Restriction;
import aegis.host.admission.ConversationState;
import aegis.host.call.CallContext;
import aegis.host.capability.BoundCapability;
import aegis.host.capability.Membrane;
import aegis.host.capability.ToolBinding;
import aegis.host.config.ConfigException;
import aegis.host.config.Tool;
import aegis.host.outcome.Verdict;
import aegis.host.resolve.ResolvedTool;
import java.nio.file.Path;
import java.util.Map;

/**
 * A tool that is bound for another process of the same user, as by a daemon for its client. It can
 * serve that process's command many times, and from the second time on it keeps sandboxes ready.
 */
public final class BoundTool implements AutoCloseable {
  private final InstalledPlugins plugins;
  private final Path directory;
  private final ToolBinding binding;
  private final ToolReport report;

  BoundTool(
      InstalledPlugins plugins,
      Membrane membrane,
      Tool tool,
      Path directory,
      Map<String, String> variables) {
    this.plugins = plugins;
    this.directory = directory;
    binding = membrane.bind(plugins.resolverFor(directory, variables).resolve(tool));
    report = ToolReport.of(binding.tool());
  }

  /** Returns how the tool is bound. */
  public ToolReport report() {
    return report;
  }

  /** Returns the right to run the tool, in a new conversation that holds no label. */
  public Grant grant() {
    return new BoundCapability(
            new CallContext(
                binding.tool(),
                binding.node().child(Restriction.none()),
                new ConversationState("default", ""),
                binding.pool(),
                binding.host()))
        .grant(() -> {});
  }

  /**
   * Tells whether this has not been revoked, and is what binding this definition with these
   * variables would give now.
   *
   * @throws ConfigException if the tool can no longer run
   */
  public boolean isCurrent(Tool tool, Map<String, String> variables) {
    if (binding.node().severance().isPresent() || !ToolDefinitions.areSame(tool, report.tool())) {
      return false;
    }
    ResolvedTool now = plugins.resolverFor(directory, variables).resolve(tool);
    return now.sameAs(binding.tool())
        && now.spec().homeLinks().equals(binding.tool().spec().homeLinks())
        && now.notes().equals(binding.tool().notes());
  }

  /**
   * Severs its grants, and frees the sandboxes that wait. As at a host's end, nothing is audited.
   */
  @Override
  public void close() {
    binding.node().revoke(Verdict.severed("the tool is no longer offered"));
    binding.pool().drain();
  }
}
