package aegis.host;

import aegis.api.Label;
import aegis.api.Limits;
import aegis.host.admission.FlowRules;
import aegis.host.config.CommandException;
import aegis.host.config.ConfigException;
import aegis.host.config.Tool;
import aegis.host.resolve.ResolvedTool;
import aegis.host.resolve.SharedPathAnalysis;
import aegis.host.resolve.ToolResolver;
import aegis.spi.FileGrant;
import aegis.spi.StoredImage;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** How a tool would be bound on this machine, or why it cannot be. */
public final class ToolReport {
  private final Tool tool;
  private final @Nullable ResolvedTool resolved;
  private final @Nullable ConfigException problem;
  private final List<String> notes = new ArrayList<>();

  private List<String> warnings = List.of();

  private ToolReport(
      Tool tool, @Nullable ResolvedTool resolved, @Nullable ConfigException problem) {
    this.tool = tool;
    this.resolved = resolved;
    this.problem = problem;
  }

  static List<ToolReport> of(List<Tool> tools, ToolResolver resolver) {
    List<ToolReport> reports = tools.stream().map(tool -> bind(tool, resolver)).toList();
    List<ResolvedTool> resolvedTools =
        reports.stream().flatMap(report -> Stream.ofNullable(report.resolved)).toList();
    SharedPathAnalysis sharing = new SharedPathAnalysis(resolvedTools);
    reports.forEach(report -> report.addNotes(sharing));
    return reports;
  }

  static ToolReport of(ResolvedTool tool) {
    ToolReport report = new ToolReport(tool.definition(), tool, null);
    report.addNotes(new SharedPathAnalysis(List.of(tool)));
    return report;
  }

  private static ToolReport bind(Tool tool, ToolResolver resolver) {
    try {
      return new ToolReport(tool, resolver.resolve(tool), null);
    } catch (ConfigException e) {
      return new ToolReport(tool, null, e);
    }
  }

  private void addNotes(SharedPathAnalysis sharing) {
    if (resolved == null) {
      return;
    }
    warnings = List.copyOf(sharing.warningsFor(resolved));
    notes.addAll(resolved.notes());
    for (Path link : resolved.links()) {
      sharing
          .writerOf(link)
          .ifPresent(
              writer ->
                  notes.add(
                      "%s is a link that %s can point at any file of yours. Grant its target instead"
                          .formatted(link, writer)));
    }
  }

  /** Returns the tool. */
  public Tool tool() {
    return tool;
  }

  /** Returns what {@link Aegis#grant} would throw, if anything. */
  public Optional<ConfigException> problem() {
    return Optional.ofNullable(problem);
  }

  /** Returns the rung that the tool would run on, unless there is a problem. */
  public Optional<RungReport> rung() {
    return Optional.ofNullable(resolved).map(bound -> new RungReport(bound.rung()));
  }

  /** Returns the command that would run on that rung. */
  public List<String> command() {
    return resolved == null ? tool.command() : resolved.command();
  }

  /** Returns the image that would run, if the rung takes it from the store. */
  public Optional<StoredImage> image() {
    return resolved == null ? Optional.empty() : resolved.image();
  }

  /** Returns the {@code PATH} that the tool would have, or an empty string if it has a problem. */
  public String searchPath() {
    return resolved == null ? "" : resolved.searchPath();
  }

  /** Returns the files that the tool would see, the system's and its own program included. */
  public List<FileGrant> files() {
    return resolved == null ? List.of() : resolved.spec().files();
  }

  /**
   * Returns the folders that the tool's program was installed in, as far as the tool cannot see
   * them. If the tool fails or has a {@link #problem}, these are the first grants to try.
   */
  public List<Path> unseenInstallFolders() {
    if (resolved != null) {
      return resolved.unseenInstallFolders();
    }
    return problem instanceof CommandException command ? command.unseenFolders() : List.of();
  }

  /** Returns the limits of a one-shot call, defaults included. */
  public Limits limits() {
    return resolved == null ? tool.limits() : resolved.limits(false);
  }

  /** Tells whether the tool can keep or send what it is given: it has a write or network grant. */
  public boolean canLeak() {
    return resolved != null && resolved.canLeak();
  }

  /** Tells whether a conversation that holds this label may call the tool. */
  public boolean accepts(Label held) {
    return resolved != null
        && FlowRules.violation(resolved, held.secrecy(), held.taints()).isEmpty();
  }

  /**
   * Returns a sentence on each path through which this tool's tagged data or secrets can reach
   * another tool. Tools that lose a tag through the same path get the same sentence.
   */
  public List<String> warnings() {
    return warnings;
  }

  /** Returns sentences on what the operator may not expect. */
  public List<String> notes() {
    return List.copyOf(notes);
  }
}
