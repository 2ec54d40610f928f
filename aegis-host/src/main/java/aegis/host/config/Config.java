package aegis.host.config;

import static java.util.Objects.requireNonNull;

import aegis.host.text.Suggestions;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The tools of one YAML or JSON file. Immutable. */
public final class Config {
  static final Set<String> KEYS =
      Set.of("version", "defaults", "rungs", "tools", "users", "$schema");
  private static final String EXAMPLE = "tools: {count: {command: [wc, -w]}}";
  private static final String EMPTY = "is empty. Define a tool, as in " + EXAMPLE;

  private final Path file;
  private final Map<String, Tool> tools = new LinkedHashMap<>();
  private final Map<String, String> problems = new LinkedHashMap<>();
  private @Nullable ConfigException mistake;
  private final List<User> users = new ArrayList<>();
  private final List<String> userProblems = new ArrayList<>();
  private final boolean hasUsers;
  private final List<Path> tokenFiles;

  /** Reads each tool by itself, so that a mistake in one costs no other. */
  private Config(Path file, ConfigNode root) {
    this.file = file;
    Setting whole = new Setting("the config", root.line(), root);
    Map<String, Setting> top = whole.entries(Setting::folded);
    if (top.isEmpty()) {
      throw whole.wrong(EMPTY);
    }
    try {
      if (whole.section(KEYS).isEmpty()) {
        throw whole.wrong(EMPTY);
      }
      checkVersion(part(top, "version"));
      part(top, "defaults").section(ToolReader.DEFAULT_KEYS);
      part(top, "rungs").entries(Setting::folded);
    } catch (ConfigLineException e) {
      mistake = located(file, e);
    }
    hasUsers = top.containsKey("users");
    readUsers(part(top, "users"), byName(part(top, "tools")).keySet());
    tokenFiles = users.stream().map(User::tokenFile).toList();
    byName(part(top, "tools")).forEach((name, alone) -> readTool(name, alone, top));
    if (tools.isEmpty() && problems.isEmpty() && mistake == null) {
      mistake =
          located(file, part(top, "tools").wrong("defines no tool. Add one, as in " + EXAMPLE));
    }
  }

  private static void checkVersion(Setting version) {
    if (!version.items().isEmpty() && !Set.of("1", "1.0").contains(version.text().strip())) {
      throw version.wrong(
          "is %s, but this Aegis reads version 1. Correct it, or upgrade Aegis"
              .formatted(version.text()));
    }
  }

  /** Splits a mapping into one for each name. A name that is repeated has several entries. */
  private static Map<String, Setting> byName(Setting section) {
    if (!(section.node() instanceof ConfigNode.Mapping mapping)) {
      return section.entries(String::strip);
    }
    Map<String, List<ConfigNode.Entry>> entries = new LinkedHashMap<>();
    for (ConfigNode.Entry entry : mapping.entries()) {
      entries.computeIfAbsent(entry.key().strip(), name -> new ArrayList<>()).add(entry);
    }
    Map<String, Setting> parts = new LinkedHashMap<>();
    entries.forEach(
        (name, own) ->
            parts.put(
                name,
                new Setting(
                    section.subject(),
                    section.line(),
                    new ConfigNode.Mapping(mapping.line(), own))));
    return parts;
  }

  private void readTool(String name, Setting alone, Map<String, Setting> top) {
    try {
      Setting definition = requireNonNull(alone.entries(String::strip).get(name));
      Map<String, Setting> defaults = part(top, "defaults").section(ToolReader.DEFAULT_KEYS);
      Map<String, Setting> rungs = part(top, "rungs").entries(Setting::folded);
      tools.put(name, ToolReader.read(file, name, definition, defaults, rungs, tokenFiles));
    } catch (ConfigLineException e) {
      problems.put(name, String.valueOf(located(file, e).getMessage()));
    }
  }

  private void readUsers(Setting section, Set<String> toolNames) {
    try {
      byName(section).forEach((name, alone) -> readUser(name, alone, toolNames));
    } catch (ConfigLineException e) {
      userProblems.add(String.valueOf(located(file, e).getMessage()));
    }
  }

  /** A user who lists an unknown tool is kept, so that removing a tool does not lock anyone out. */
  private void readUser(String name, Setting alone, Set<String> toolNames) {
    try {
      Setting definition = requireNonNull(alone.entries(String::strip).get(name));
      User user = new User(file, name, definition);
      users.add(user);
      for (String tool : user.tools()) {
        if (!tool.contains("*") && !toolNames.contains(tool)) {
          throw definition
              .named(user.toString())
              .wrong(
                  "lists \"%s\", which is not a key under tools. %s"
                      .formatted(tool, Suggestions.advice(tool, toolNames)));
        }
      }
    } catch (ConfigLineException e) {
      userProblems.add(String.valueOf(located(file, e).getMessage()));
    }
  }

  private static ConfigException located(Path file, ConfigLineException e) {
    return new ConfigException(file + ":" + e.line() + ": " + e.getMessage(), e);
  }

  private Config requireSound() {
    if (mistake != null) {
      throw mistake;
    }
    if (!problems.isEmpty()) {
      throw new ConfigException(problems.values().iterator().next());
    }
    if (!userProblems.isEmpty()) {
      throw new ConfigException(userProblems.get(0));
    }
    return this;
  }

  private static Setting part(Map<String, Setting> top, String key) {
    return top.getOrDefault(key, new Setting(key, 1, new ConfigNode.Scalar(1, "", true)))
        .named(key);
  }

  /**
   * Reads a config of at most 1 MiB, nested at most 32 deep.
   *
   * @throws ConfigException with the file, line and key of the first mistake
   */
  public static Config read(Path file) {
    return readLeniently(file).requireSound();
  }

  /**
   * Reads as much of a config as is valid. The rest is in {@link #problems} and {@link #mistake}.
   *
   * @throws ConfigException if the file cannot be read, is empty, or cannot be parsed at all
   */
  public static Config readLeniently(Path file) {
    try (InputStream in = Files.newInputStream(file)) {
      return parseLeniently(file, in.readNBytes(ConfigDocument.MAX_BYTES + 1));
    } catch (NoSuchFileException e) {
      throw new ConfigException(
          file + ": there is no such config. Create it, or name another with --config", e);
    } catch (AccessDeniedException e) {
      throw new ConfigException(file + ": this user may not read the config. Check its mode", e);
    } catch (IOException e) {
      throw new ConfigException(
          file + ": the config cannot be read: " + e.getMessage() + ". Name a YAML or JSON file",
          e);
    }
  }

  static Config parse(Path file, byte[] bytes) {
    return parseLeniently(file, bytes).requireSound();
  }

  private static Config parseLeniently(Path file, byte[] bytes) {
    try {
      boolean json = file.toString().toLowerCase(Locale.ROOT).endsWith(".json");
      return new Config(file, ConfigDocument.parse(bytes, json));
    } catch (ConfigLineException e) {
      throw located(file, e);
    }
  }

  /** Returns the first mistake in each tool that {@link #readLeniently} left out, by its name. */
  public Map<String, String> problems() {
    return Collections.unmodifiableMap(problems);
  }

  /** Returns the first mistake that {@link #readLeniently} found outside the tools, if any. */
  public Optional<ConfigException> mistake() {
    return Optional.ofNullable(mistake);
  }

  /**
   * Returns the well-formed users in the file's order, or nothing if it has no key {@code users}.
   */
  public Optional<List<User>> users() {
    return hasUsers ? Optional.of(List.copyOf(users)) : Optional.empty();
  }

  /** Returns the first mistake that {@link #readLeniently} found in each user. */
  public List<String> userProblems() {
    return List.copyOf(userProblems);
  }

  /** Returns the tools, in the file's order. */
  public List<Tool> tools() {
    return List.copyOf(tools.values());
  }

  /**
   * Returns the tool of this name.
   *
   * @throws ConfigException if there is none
   */
  public Tool tool(String name) {
    Tool tool = tools.get(name);
    if (tool == null) {
      throw new ConfigException(
          file + " has no tool \"" + name + "\". " + Suggestions.advice(name, tools.keySet()));
    }
    return tool;
  }
}
