package aegis.host.config;

import static java.util.Objects.requireNonNull;

import aegis.api.Limit;
import aegis.api.Limits;
import aegis.host.text.Tilde;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Puts the settings of a config into one tool, and notes the line of each. */
final class ToolReader {
  static final Set<String> DEFAULT_KEYS = Set.of("rung", "limits", "warm");
  static final Set<String> TOOL_KEYS =
      Set.of(
          "description",
          "command",
          "mcp",
          "prefix",
          "allow",
          "network",
          "secrets",
          "warm",
          "cleared",
          "refuse-taints",
          "rung",
          "require",
          "image",
          "args",
          "parameters",
          "read",
          "write",
          "hide",
          "home",
          "cwd",
          "allow-trace",
          "workspace",
          "stage",
          "publish",
          "tty",
          "only",
          "deny",
          "approve",
          "url",
          "headers",
          "env",
          "limits",
          "secrecy",
          "taints");
  private static final Map<String, Limit> LIMITS =
      Limit.all().stream().collect(Collectors.toMap(Limit::name, limit -> limit));
  static final Set<String> LIMIT_KEYS =
      Stream.concat(LIMITS.keySet().stream(), Stream.of("disk", "idle", "approval"))
          .collect(Collectors.toSet());

  private final Tool.Builder tool;

  private ToolReader(Tool.Builder tool) {
    this.tool = tool;
  }

  /** Reads a tool's own settings over those that the whole config shares. */
  static Tool read(
      Path file,
      String name,
      Setting definition,
      Map<String, Setting> defaults,
      Map<String, Setting> rungs,
      List<Path> tokenFiles) {
    Setting own = definition.named("tool \"" + name + "\"");
    try {
      Tool.Builder tool = Tool.builder(name).directory(file.toAbsolutePath().resolveSibling(""));
      tool.source(file);
      tool.line("", own.line());
      ToolReader reader = new ToolReader(tool);
      rungs.forEach(reader::options);
      defaults.forEach(reader::set);
      if (own.entries(Setting::folded).containsKey("url")) {
        // These defaults are for sandboxes.
        tool.limits(
            Limits.unset().without(Limit.MEMORY).without(Limit.PROCESSES).without(Limit.CPUS));
      }
      tool.gateway().tokenFiles = tokenFiles;
      refuseLooseLimits(own);
      Map<String, Setting> settings = own.section(TOOL_KEYS);
      if (settings.containsKey("command") && settings.containsKey("mcp")) {
        throw own.wrong("has both command and mcp. Keep mcp for an MCP server, or else command");
      }
      GatewayReader.check(settings);
      // First, since only a tool with an image may have an empty command.
      Optional.ofNullable(settings.get("image")).ifPresent(image -> reader.set("image", image));
      settings.forEach(reader::set);
      Tool built = tool.build();
      return built.gateway().url().isPresent() ? GatewayReader.remote(tool, built, own) : built;
    } catch (ConfigException e) {
      throw new ConfigLineException(own.line(), own.subject() + ": " + e.getMessage());
    }
  }

  private static void refuseLooseLimits(Setting own) {
    own.entries(Setting::folded)
        .forEach(
            (key, value) -> {
              if (LIMIT_KEYS.contains(key)) {
                throw value.wrong("is a limit. Write it as limits: {" + key + ": ...}");
              }
            });
  }

  private void options(String rung, Setting options) {
    tool.line("rungs." + rung, options.line());
    options
        .entries(Setting::folded)
        .forEach(
            (key, value) -> {
              tool.line("rungs." + rung + "." + key, value.line());
              value.apply(() -> tool.option(rung, key, Tilde.expand(value.text())));
            });
  }

  private void set(String key, Setting value) {
    tool.line(key, value.line());
    switch (key) {
      case "description" -> tool.description(value.items().isEmpty() ? "" : value.text());
      case "command" -> commands(value);
      case "mcp" -> {
        tool.mcp().line("command", value.line());
        commands(value);
      }
      case "prefix" -> value.apply(() -> tool.prefix(value.definiteText()));
      case "allow" -> eachItem(key, value, item -> tool.allow(item.text()));
      case "network" -> eachItem(key, value, item -> tool.network(item.text()));
      case "secrets" ->
          eachEntry(
              key,
              value.entries(name -> name),
              (name, given) -> tool.secret(SecretReader.read(name, given)));
      case "warm" ->
          value.apply(
              () -> tool.warm((int) Math.min(Quantities.count(value.text()), Integer.MAX_VALUE)));
      case "cleared" -> eachItem(key, value, item -> tool.cleared(item.text()));
      case "refuse-taints" -> eachItem(key, value, item -> tool.refuseTaint(item.text()));
      case "rung" -> value.apply(() -> tool.rung(texts(value).toArray(String[]::new)));
      case "require" -> eachItem(key, value, item -> tool.require(item.text()));
      case "image" -> value.apply(() -> tool.image(value.definiteText()));
      case "args" -> value.apply(() -> tool.args(texts(value)));
      case "read" -> eachItem(key, value, item -> tool.read(item.path()));
      case "write" -> eachItem(key, value, item -> tool.write(item.path()));
      case "hide" -> eachItem(key, value, item -> tool.hide(item.path()));
      case "home" -> tool.home(value.path());
      case "cwd" -> tool.cwd(value.path());
      case "allow-trace" -> ifTrue(value, tool::allowTrace);
      case "workspace" -> ifTrue(value, tool::workspace);
      case "tty" -> ifTrue(value, tool::tty);
      case "stage" -> eachItem(key, value, item -> tool.stage(item.path()));
      case "publish" -> eachItem(key, value, item -> tool.publish(item.text()));
      case "secrecy" -> eachItem(key, value, item -> tool.secrecy(item.text()));
      case "taints" -> eachItem(key, value, item -> tool.taint(item.text()));
      case "env" -> variables(key, value);
      case "url" -> GatewayReader.url(tool, value);
      case "headers" -> {
        GatewayReader.checkHeaders(value);
        variables(key, value);
      }
      case "only" -> tool.gateway().only = patterns(key, value);
      case "deny" -> tool.gateway().deny.addAll(patterns(key, value));
      case "approve" -> {
        if (GatewayReader.isBoolean(value)) {
          ifTrue(value, () -> tool.gateway().approve.add("*"));
        } else {
          tool.gateway().approve.addAll(patterns(key, value));
        }
      }
      case "parameters" ->
          eachEntry(
              key,
              value.entries(name -> name),
              (name, schema) -> tool.parameter(name, SchemaJson.of(schema)));
      case "limits" -> eachEntry(key, value.section(LIMIT_KEYS), this::limit);
      default -> throw new IllegalStateException("no reader for the key " + key);
    }
  }

  private List<String> patterns(String key, Setting list) {
    List<String> patterns = new ArrayList<>();
    eachItem(key, list, item -> patterns.add(Wildcard.forNames(item.text())));
    return patterns;
  }

  private static void ifTrue(Setting value, Runnable step) {
    if (value.isTrue()) {
      step.run();
    }
  }

  private void limit(String name, Setting amount) {
    switch (name) {
      case "disk" -> tool.disk(amount.text());
      case "idle" -> tool.idle(amount.text());
      case "approval" -> tool.gateway().approvalTime = Quantities.approval(amount.text());
      default -> tool.limit(requireNonNull(LIMITS.get(name)), amount.text());
    }
  }

  private void commands(Setting value) {
    if (value.node() instanceof ConfigNode.Mapping) {
      eachEntry(
          "command",
          value.entries(CpuArchitectures::folded),
          (machine, words) -> tool.commandFor(machine, command(words)));
    } else {
      value.apply(() -> tool.command(command(value)));
    }
  }

  private static List<String> command(Setting value) {
    List<String> words = new ArrayList<>(texts(value));
    if (!words.isEmpty()) {
      String program = words.get(0);
      boolean asList = value.node() instanceof ConfigNode.Sequence;
      if (program.contains(" ") && !(asList && program.contains("/"))) {
        throw value.wrong(
            "must be a list of words, since no shell splits it. Write it as [%s]"
                .formatted(String.join(", ", program.strip().split("\\s+", -1))));
      }
      words.set(0, Tilde.expand(program));
    }
    return words;
  }

  private void variables(String key, Setting value) {
    if (value.node() instanceof ConfigNode.Sequence) {
      throw value.wrong("must be a mapping, as in env: {TZ: UTC}");
    }
    eachEntry(
        key,
        value.entries(name -> name),
        (name, given) -> {
          if (given.node() instanceof ConfigNode.Mapping) {
            Setting source = given.section(Set.of("from-env")).get("from-env");
            if (source == null) {
              throw given.wrong("needs a value, or {from-env: NAME} to copy one from the host");
            }
            tool.envFromHost(name, source.text());
          } else {
            tool.env(name, given.definiteText());
          }
        });
  }

  private static List<String> texts(Setting list) {
    return list.items().stream().map(Setting::text).toList();
  }

  private void eachItem(String key, Setting list, Consumer<Setting> step) {
    int index = 0;
    for (Setting item : list.items()) {
      tool.line(key + "." + index++, item.line());
      item.apply(() -> step.accept(item));
    }
  }

  private void eachEntry(
      String key, Map<String, Setting> entries, BiConsumer<String, Setting> step) {
    entries.forEach(
        (name, value) -> {
          tool.line(key + "." + name, value.line());
          value.apply(() -> step.accept(name, value));
        });
  }
}
