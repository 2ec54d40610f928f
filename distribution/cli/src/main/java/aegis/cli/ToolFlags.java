package aegis.cli;

import aegis.api.Limit;
import aegis.host.config.ConfigException;
import aegis.host.config.Tool;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/**
 * The flags that define a tool, which {@code run}, {@code learn} and {@code workspace create}
 * share.
 */
final class ToolFlags {
  private static final int MAX_NAME_LENGTH = 64;

  @Option(
      names = "--rung",
      paramLabel = "NAME",
      split = ",",
      description = "The rung (default: process). Of several, the first that can run the tool.")
  private List<String> rungs = new ArrayList<>();

  @Option(
      names = "--require",
      paramLabel = "FEATURE",
      split = ",",
      description = "Run only on a rung with this feature, such as file-locks. Repeatable.")
  private List<String> required = new ArrayList<>();

  @Option(
      names = "--read",
      paramLabel = "PATH",
      description = "Let the tool read a file or folder. Repeatable.")
  private List<Path> readable = new ArrayList<>();

  @Option(
      names = "--write",
      paramLabel = "PATH",
      description = "Let the tool read and write a file or folder. Repeatable.")
  private List<Path> writable = new ArrayList<>();

  @Option(
      names = "--hide",
      paramLabel = "PATH",
      description = "Keep a path inside a grant from being read, changed or moved. Repeatable.")
  private List<Path> hidden = new ArrayList<>();

  @Option(
      names = "--home",
      paramLabel = "DIR",
      description = "Make this folder the tool's HOME, writable and lasting.")
  private @Nullable Path home;

  @Option(
      names = "--cwd",
      paramLabel = "DIR",
      description = "Start the tool in this folder. This grants nothing in it.")
  private @Nullable Path cwd;

  @Option(
      names = "--allow-trace",
      description = "Let the tool trace its own processes, for debuggers and sanitizers.")
  private boolean allowsTrace;

  @Option(
      names = "--env",
      paramLabel = "NAME[=VALUE]",
      description = "Give the tool a variable; with no value, a copy of yours. Repeatable.")
  private List<String> variables = new ArrayList<>();

  @Option(
      names = "--option",
      paramLabel = "KEY=VALUE",
      description = "Set an option of the rung; as RUNG.KEY, of one among several. Repeatable.")
  private List<String> options = new ArrayList<>();

  @Option(
      names = "--network",
      paramLabel = "HOST:PORT",
      description = "Let the tool connect there; the host may be *.domain. Repeatable.")
  private List<String> endpoints = new ArrayList<>();

  @Option(
      names = "--image",
      paramLabel = "IMAGE",
      description = "Run in this container image. See: aegis image --help")
  private @Nullable String image;

  @Option(
      names = "--time",
      paramLabel = "TIME",
      description = "Limit wall-clock time, as in 5s (default: none; 60s with run --json).")
  private @Nullable String time;

  @Option(
      names = "--memory",
      paramLabel = "SIZE",
      description = "Limit memory, as in 256MiB (default: 1GiB).")
  private @Nullable String memory;

  @Option(
      names = "--processes",
      paramLabel = "COUNT",
      description = "Limit processes and threads (default: 256).")
  private @Nullable String processes;

  @Option(
      names = "--cpus",
      paramLabel = "CORES",
      description = "Limit processor time, as in 0.5 (default: none).")
  private @Nullable String cpus;

  @Option(
      names = "--output",
      paramLabel = "SIZE",
      description = "Limit stdout and stderr together (default: none; 16MiB with run --json).")
  private @Nullable String output;

  /** As {@link ToolCommand#set}. A flag that is missing here only starts more slowly. */
  boolean set(String flag, String value) {
    switch (flag) {
      case "--rung" -> rungs.add(value);
      case "--read" -> readable.add(Path.of(value));
      case "--write" -> writable.add(Path.of(value));
      case "--hide" -> hidden.add(Path.of(value));
      case "--home" -> home = Path.of(value);
      case "--cwd" -> cwd = Path.of(value);
      case "--env" -> variables.add(value);
      case "--option" -> options.add(value);
      case "--network" -> endpoints.add(value);
      case "--image" -> image = value;
      case "--time" -> time = value;
      case "--memory" -> memory = value;
      case "--processes" -> processes = value;
      case "--cpus" -> cpus = value;
      case "--output" -> output = value;
      default -> {
        return false;
      }
    }
    // Picocli splits a list of rungs.
    return !(flag.equals("--rung") && value.contains(","));
  }

  Optional<String> image() {
    return Optional.ofNullable(image);
  }

  Tool.Builder addTo(Tool.Builder tool) {
    if (!rungs.isEmpty()) {
      tool.rung(rungs.toArray(String[]::new));
    }
    required.forEach(tool::require);
    readable.forEach(path -> tool.read(requireNonEmpty("--read", path)));
    writable.forEach(path -> tool.write(requireNonEmpty("--write", path)));
    hidden.forEach(path -> tool.hide(requireNonEmpty("--hide", path)));
    if (home != null) {
      tool.home(requireNonEmpty("--home", home));
    }
    if (cwd != null) {
      tool.cwd(requireNonEmpty("--cwd", cwd));
    }
    if (allowsTrace) {
      tool.allowTrace();
    }
    endpoints.forEach(tool::network);
    variables.forEach(variable -> addVariable(tool, variable));
    Assignment.parseAll("--option", options).forEach((key, value) -> addOption(tool, key, value));
    if (image != null) {
      tool.image(image);
    }
    limit(tool, Limit.TIME, time);
    limit(tool, Limit.MEMORY, memory);
    limit(tool, Limit.PROCESSES, processes);
    limit(tool, Limit.CPUS, cpus);
    limit(tool, Limit.OUTPUT, output);
    return tool;
  }

  /** Returns the program's file name, changed and shortened as needed to be a valid tool name. */
  static String nameOf(String program) {
    String name = program.substring(program.lastIndexOf('/') + 1).replaceAll("^\\W|[^\\w.+-]", "_");
    return name.isEmpty() ? "run" : name.substring(0, Math.min(name.length(), MAX_NAME_LENGTH));
  }

  /** An empty path, as from an unset shell variable, would grant the whole working directory. */
  static Path requireNonEmpty(String flag, Path path) {
    if (path.toString().isEmpty()) {
      String fix =
          flag.equals("--hide") ? "Name what to hide" : "For this folder, write " + flag + " .";
      throw new ConfigException(flag + " has an empty path. " + fix);
    }
    return path;
  }

  private static void addVariable(Tool.Builder tool, String text) {
    if (text.contains("=")) {
      Assignment variable = Assignment.parse("--env", text);
      tool.env(variable.name(), variable.value());
    } else {
      tool.envFromHost(text, text);
    }
  }

  private void addOption(Tool.Builder tool, String key, String value) {
    List<String> chosen = tool.build().rungs();
    int dot = key.indexOf('.');
    if (dot < 0) {
      chosen.forEach(rung -> tool.option(rung, key, value));
      return;
    }
    String rung = key.substring(0, dot).toLowerCase(Locale.ROOT);
    if (!chosen.contains(rung)) {
      throw new ConfigException(
          "--option %s is for a rung that was not chosen. Add --rung %s".formatted(key, rung));
    }
    tool.option(rung, key.substring(dot + 1), value);
  }

  private static void limit(Tool.Builder tool, Limit limit, @Nullable String text) {
    if (text != null) {
      tool.limit(limit, text);
    }
  }
}
