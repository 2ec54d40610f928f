package aegis.host.resolve;

import static java.util.Objects.requireNonNull;

import aegis.api.Limit;
import aegis.api.Limits;
import aegis.host.config.Tool;
import aegis.host.config.WorkspaceSettings;
import aegis.host.environment.SearchPath;
import aegis.host.program.ProgramHeader;
import aegis.host.rung.ProbedRung;
import aegis.host.rung.RungRegistry;
import aegis.host.text.Suggestions;
import aegis.spi.Feature;
import aegis.spi.Probe;
import aegis.spi.RungDescriptor;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The first of a tool's rungs that is usable and can enforce all that the tool asks.
 *
 * @param passedOver why each earlier one was not taken
 */
record RungChoice(ProbedRung rung, List<String> passedOver) {
  private record Obstacle(String key, String text) {}

  /** Probes the first rung ahead of the choice, for a caller that would otherwise be idle. */
  static void probeFirst(Tool tool, RungRegistry rungs) {
    String name = tool.rungs().get(0);
    if (rungs.descriptor(name).isPresent()) {
      checkOptions(tool, rungs);
      rungs.probe(name, tool.options().getOrDefault(name, Map.of()));
    }
  }

  static RungChoice make(
      Tool tool,
      FileView view,
      @Nullable String grantedPath,
      SearchPath hosts,
      RungRegistry rungs,
      ToolImage image) {
    checkOptions(tool, rungs);
    List<Obstacle> obstacles = new ArrayList<>();
    for (String name : tool.rungs()) {
      if (rungs.descriptor(name).isEmpty()) {
        obstacles.add(
            tool.gateway().url().isPresent()
                ? new Obstacle("url", "only the gateway can reach a remote server. Use aegis serve")
                : new Obstacle("rung", rungs.whyMissing(name)));
        continue;
      }
      Map<String, String> options = tool.options().getOrDefault(name, Map.of());
      ProbedRung known = rungs.probe(name, options);
      boolean lacksFeature =
          known.probe().reason().isEmpty() && obstacle(tool, view, known).isPresent();
      ProbedRung rung = lacksFeature ? rungs.probeForMissingFeatures(name, options) : known;
      Optional<Obstacle> obstacle =
          obstacle(tool, view, rung)
              .or(() -> unrunnable(tool, view, grantedPath, hosts, rung, image));
      if (obstacle.isEmpty()) {
        return new RungChoice(rung, obstacles.stream().map(Obstacle::text).toList());
      }
      obstacles.add(obstacle.get());
    }
    if (obstacles.size() == 1) {
      throw ToolErrors.about(tool, obstacles.get(0).key(), obstacles.get(0).text());
    }
    throw ToolErrors.about(
        tool,
        "rung",
        obstacles.stream()
            .map(Obstacle::text)
            .collect(Collectors.joining("\n  ", "no listed rung can run the tool.\n  ", "")));
  }

  private static Optional<Obstacle> obstacle(Tool tool, FileView view, ProbedRung rung) {
    Probe probe = rung.probe();
    if (probe.reason().isPresent()) {
      return Optional.of(
          new Obstacle(
              "rung", rung + " is not usable: " + probe.reason().get() + ". " + probe.fix()));
    }
    if (!rung.descriptor().confines() && tool.gateway().url().isEmpty()) {
      return Optional.of(
          new Obstacle("rung", rung + " confines nothing, and is only for a url. Choose another"));
    }
    for (Feature feature : tool.required()) {
      if (!rung.offers(feature)) {
        return lacks(rung, feature, "require", "offer " + feature + ", which the tool requires");
      }
    }
    Optional<Limit> beyond = new LimitPolicy(tool.limits(), Limits.unset()).beyond(rung);
    if (beyond.isPresent()) {
      Feature feature = requireNonNull(LimitPolicy.RUNG_ENFORCED.get(beyond.get()));
      return lacks(
          rung, feature, "limits." + beyond.get(), "enforce the " + beyond.get() + " limit");
    }
    if (!tool.network().isEmpty() && !rung.offers(Feature.NETWORK)) {
      return lacks(rung, Feature.NETWORK, "network", "grant network access");
    }
    if (tool.isMcp() && !rung.offers(Feature.SESSIONS)) {
      return lacks(rung, Feature.SESSIONS, "mcp", "keep an MCP server running");
    }
    if (!view.grants().isEmpty() && !rung.offers(Feature.FILE_GRANTS)) {
      String key = tool.readable().isEmpty() ? "write" : "read";
      return lacks(rung, Feature.FILE_GRANTS, key, "grant files to " + key);
    }
    // The host ends these by a kill, so writes that wait for the tool's exit would all be lost.
    boolean isKilled = tool.workspace().isUsed() || (tool.isMcp() && tool.image().isPresent());
    if (isKilled
        && rung.offers(Feature.STAGED_WRITES)
        && !rung.offers(Feature.CHECKPOINTS)
        && view.grants().stream().anyMatch(FileView.Access::writable)) {
      return Optional.of(
          new Obstacle(
              "write",
              rung
                  + " keeps a tool's writes only if it exits by itself, which a server does not."
                  + " Grant it no write, or choose another rung"));
    }
    if (!view.hidden().isEmpty() && !rung.offers(Feature.HIDE)) {
      return lacks(rung, Feature.HIDE, "hide", "hide " + view.hidden().get(0) + " inside a grant");
    }
    if (tool.allowsTrace() && !rung.offers(Feature.TRACE)) {
      return lacks(rung, Feature.TRACE, "allow-trace", "let the tool trace its processes");
    }
    if (tool.reportsAccess() && !rung.offers(Feature.ACCESS_REPORTS)) {
      return lacks(rung, Feature.ACCESS_REPORTS, "rung", "report what the tool is denied");
    }
    Optional<Obstacle> forWorkspace = workspaceObstacle(tool, rung);
    if (forWorkspace.isPresent()) {
      return forWorkspace;
    }
    Optional<Path> nested = rung.offers(Feature.NESTED_GRANTS) ? Optional.empty() : view.nested();
    return nested.flatMap(
        path ->
            lacks(
                rung,
                Feature.NESTED_GRANTS,
                "write",
                "keep " + path + " read-only inside a write grant, so grant a folder without it"));
  }

  private static Optional<Obstacle> workspaceObstacle(Tool tool, ProbedRung rung) {
    WorkspaceSettings asked = tool.workspace();
    if (!asked.staged().isEmpty() && !rung.offers(Feature.STAGED_FOLDERS)) {
      return lacks(rung, Feature.STAGED_FOLDERS, "stage", "stage a folder");
    }
    if (asked.keepsFiles() && !rung.offers(Feature.VOLUMES)) {
      return lacks(rung, Feature.VOLUMES, "workspace", "keep a workspace's files");
    }
    if (asked.hasTerminal() && !rung.offers(Feature.TERMINALS)) {
      return lacks(rung, Feature.TERMINALS, "tty", "give the tool a terminal");
    }
    if (!asked.published().isEmpty() && !rung.offers(Feature.LOOPBACK)) {
      return lacks(rung, Feature.LOOPBACK, "publish", "publish a port");
    }
    if (asked.isUsed() && !rung.offers(Feature.SESSIONS)) {
      return lacks(rung, Feature.SESSIONS, "rung", "keep a sandbox running");
    }
    return Optional.empty();
  }

  private static Optional<Obstacle> unrunnable(
      Tool tool,
      FileView view,
      @Nullable String grantedPath,
      SearchPath hosts,
      ProbedRung rung,
      ToolImage image) {
    Optional<List<String>> command = rung.commandOf(tool);
    if (command.isEmpty()) {
      return Optional.of(
          new Obstacle(
              "command",
              "%s runs %s programs, and the tool has no command for that machine. Add one, as in command: {%2$s: [./tool]}"
                  .formatted(rung, rung.machine())));
    }
    if (tool.image().isPresent()) {
      return rung.offers(Feature.IMAGES)
          ? image.obstacle(rung, command.get()).map(text -> new Obstacle("image", text))
          : lacks(rung, Feature.IMAGES, "image", "run the tool in an image");
    }
    if (rung.descriptor().programFormat().isPresent()) {
      return ProgramLocation.wrongFormat(rung, tool, command.get().get(0))
          .map(text -> new Obstacle("command", text));
    }
    if (tool.gateway().url().isPresent()
        || (rung.offers(Feature.SYSTEM_PROGRAMS) && rung.descriptor().machine().isEmpty())) {
      return Optional.empty();
    }
    return ProgramLocation.locate(tool, command.get().get(0), view, grantedPath, hosts)
        .file()
        .flatMap(file -> mismatch(file.real(), rung));
  }

  private static Optional<Obstacle> mismatch(Path program, ProbedRung rung) {
    List<String> faults =
        ProgramHeader.mismatches(program, rung.machine(), !rung.offers(Feature.SYSTEM_PROGRAMS));
    if (faults.isEmpty()) {
      return Optional.empty();
    }
    return Optional.of(
        new Obstacle(
            "command",
            ("%s cannot run %s, which is %s. Build a static %4$s program, as with"
                    + " %4$s-linux-gnu-gcc -static -o tool tool.c. A config can name one for each"
                    + " machine: command: {default: [...], %4$s: [./tool]}")
                .formatted(rung, program, String.join(" and is ", faults), rung.machine())));
  }

  private static Optional<Obstacle> lacks(
      ProbedRung rung, Feature feature, String key, String action) {
    return Optional.of(new Obstacle(key, rung + " cannot " + action + ". " + rung.whyNot(feature)));
  }

  /** Options of a rung that is not installed are ignored, so one config can serve many machines. */
  private static void checkOptions(Tool tool, RungRegistry rungs) {
    tool.options()
        .forEach(
            (name, options) -> {
              Optional<RungDescriptor> descriptor = rungs.descriptor(name);
              if (descriptor.isEmpty()) {
                if (Suggestions.nearest(name, rungs.names()).isPresent()) {
                  throw ToolErrors.about(tool, "rungs." + name, rungs.whyMissing(name));
                }
                return;
              }
              Set<String> declared = descriptor.get().options().keySet();
              for (String key : options.keySet()) {
                if (!declared.contains(key)) {
                  throw ToolErrors.about(
                      tool,
                      "rungs." + name + "." + key,
                      "rung \"%s\" has no option \"%s\". %s"
                          .formatted(name, key, Suggestions.advice(key, declared)));
                }
              }
            });
  }
}
