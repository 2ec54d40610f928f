package aegis.mcp.importing;

import aegis.mcp.importing.EntryConverter.UnsupportedEntryException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The parts of a {@code docker run} or {@code podman run} command line. */
final class DockerRun {
  private static final Pattern WITHOUT_VALUE =
      Pattern.compile(
          "-[itdqP]+|--(rm|init|interactive|tty|detach|quiet|privileged|read-only|publish-all|no-healthcheck|oom-kill-disable|sig-proxy|replace)");

  /** These ask for nothing that a sandbox does not do anyway. */
  private static final Pattern WITHOUT_EFFECT =
      Pattern.compile("-[itq]+|--(rm|init|interactive|tty|quiet|name|read-only|cap-drop|replace)");

  /** A folder or file of the host, and where the container has it. */
  record Mount(String source, String target, boolean isWritable) {}

  final List<Mount> mounts = new ArrayList<>();

  /** A variable that Docker would copy from its own environment has no value. */
  final Map<String, Optional<String>> variables = new LinkedHashMap<>();

  final Set<String> ignoredOptions = new LinkedHashSet<>();
  final String image;
  final List<String> arguments;
  Optional<String> entrypoint = Optional.empty();
  Optional<String> workdir = Optional.empty();
  boolean hasNetwork = true;

  DockerRun(List<String> commandLine) throws UnsupportedEntryException {
    Deque<String> words = new ArrayDeque<>(commandLine.subList(1, commandLine.size()));
    if ("container".equals(words.peek())) {
      words.remove();
    }
    if (!"run".equals(words.poll())) {
      throw new UnsupportedEntryException(
          "it needs the container engine itself, which no sandbox can reach. Only run is"
              + " converted");
    }
    while (!words.isEmpty() && words.element().startsWith("-")) {
      String word = words.remove();
      int split =
          word.startsWith("--")
              ? word.indexOf('=')
              : WITHOUT_VALUE.matcher(word).matches() || word.length() <= 2 ? -1 : 2;
      String option = split < 0 ? word : word.substring(0, split);
      boolean takesNext =
          split < 0 && !WITHOUT_VALUE.matcher(option).matches() && !word.equals("--");
      option(
          option,
          takesNext
              ? Objects.toString(words.poll(), "")
              : split < 0 ? "" : word.substring(split).replaceFirst("^=", ""));
    }
    if (words.isEmpty()) {
      throw new UnsupportedEntryException("it names no image");
    }
    image = words.remove();
    arguments = List.copyOf(words);
  }

  private void option(String option, String value) throws UnsupportedEntryException {
    switch (option) {
      case "-e", "--env" -> {
        String[] parts = value.split("=", 2);
        variables.put(ClientEntry.name(parts[0], "-e"), Stream.of(parts).skip(1).findFirst());
      }
      case "-v", "--volume" -> {
        String[] parts = value.split(":", -1);
        boolean isReadOnly = parts.length > 2 && List.of(parts[2].split(",", -1)).contains("ro");
        mounts.add(
            new Mount(
                parts.length > 1 ? parts[0] : "",
                parts[Math.min(1, parts.length - 1)],
                !isReadOnly));
      }
      case "--mount" -> mount(value);
      case "--entrypoint" -> entrypoint = Optional.of(value).filter(program -> !program.isBlank());
      case "-w", "--workdir" -> workdir = Optional.of(value);
      case "--network", "--net" -> hasNetwork = !value.equals("none");
      default -> {
        if (!WITHOUT_EFFECT.matcher(option).matches()) {
          ignoredOptions.add(option);
        }
      }
    }
  }

  private void mount(String value) {
    Map<String, String> fields = new HashMap<>();
    for (String field : value.split(",", -1)) {
      String[] parts = field.split("=", 2);
      String key =
          switch (parts[0]) {
            case "src" -> "source";
            case "dst", "destination" -> "target";
            case "ro" -> "readonly";
            default -> parts[0];
          };
      fields.put(key, parts.length > 1 ? parts[1] : "true");
    }
    mounts.add(
        new Mount(
            fields.getOrDefault("source", ""),
            fields.getOrDefault("target", ""),
            fields.getOrDefault("readonly", "false").matches("false|0")));
  }
}
