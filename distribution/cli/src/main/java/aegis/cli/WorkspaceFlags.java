package aegis.cli;

import aegis.host.config.Tool;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/**
 * The flags that {@code run} and {@code workspace create} have beside those of {@link ToolFlags}.
 */
final class WorkspaceFlags {
  @Option(
      names = "--stage",
      paramLabel = "DIR",
      description = "Like --write, but keep the changes apart until they are applied. Repeatable.")
  private List<Path> staged = new ArrayList<>();

  @Option(
      names = "--publish",
      paramLabel = "[HOST_PORT:]PORT",
      description = "Make a port inside reachable at the host's loopback. Repeatable.")
  private List<String> ports = new ArrayList<>();

  @Option(
      names = "--disk",
      paramLabel = "SIZE",
      description = "Limit a workspace's files, staged ones included (default: 10GiB).")
  private @Nullable String disk;

  @Option(
      names = "--idle",
      paramLabel = "TIME",
      description = "Stop a workspace that is unused for so long (default: 30m).")
  private @Nullable String idle;

  Tool.Builder addTo(Tool.Builder tool) {
    staged.forEach(folder -> tool.stage(ToolFlags.requireNonEmpty("--stage", folder)));
    ports.forEach(tool::publish);
    if (disk != null) {
      tool.disk(disk);
    }
    return idle == null ? tool : tool.idle(idle);
  }
}
