package aegis.host.config;

import aegis.host.spelling.Spelling;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;

/** The tools of one YAML or JSON file. Immutable. */
public final class Config {
  static final Set<String> KEYS = Set.of("version", "defaults", "rungs", "tools", "$schema");
  private static final String EXAMPLE = "tools: {count: {command: [wc, -w]}}";

  private final Path file;
  private final Map<String, Tool> tools = new LinkedHashMap<>();

  private Config(Path file, Node root) {
    this.file = file;
    Setting whole = new Setting("the config", root.line(), root);
    Map<String, Setting> top = whole.section(KEYS);
    if (top.isEmpty()) {
      throw whole.wrong("is empty. Define a tool, as in " + EXAMPLE);
    }
    Setting version = part(top, "version");
    if (!version.items().isEmpty() && !Set.of("1", "1.0").contains(version.text().strip())) {
      throw version.wrong(
          "is %s, but this Aegis reads version 1. Correct it, or upgrade Aegis"
              .formatted(version.text()));
    }
    Map<String, Setting> defaults = part(top, "defaults").section(ToolReader.DEFAULT_KEYS);
    Map<String, Setting> rungs = part(top, "rungs").entries(Setting::folded);
    part(top, "tools")
        .entries(String::strip)
        .forEach(
            (name, tool) -> tools.put(name, ToolReader.read(file, name, tool, defaults, rungs)));
    if (tools.isEmpty()) {
      throw part(top, "tools").wrong("defines no tool. Add one, as in " + EXAMPLE);
    }
  }

  private static Setting part(Map<String, Setting> top, String key) {
    return top.getOrDefault(key, new Setting(key, 1, new Node.Scalar(1, "", true))).named(key);
  }

  /**
   * Reads a config of at most 1 MiB, nested at most 32 deep.
   *
   * @throws ConfigException with the file, line and key of the first mistake
   */
  public static Config read(Path file) {
    try (InputStream in = Files.newInputStream(file)) {
      return parse(file, in.readNBytes(Document.MOST_BYTES + 1));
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
    try {
      boolean json = file.toString().toLowerCase(Locale.ROOT).endsWith(".json");
      return new Config(file, Document.parse(bytes, json));
    } catch (LineException e) {
      throw new ConfigException(file + ":" + e.line() + ": " + e.getMessage(), e);
    }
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
          file + " has no tool \"" + name + "\". " + Spelling.advice(name, tools.keySet()));
    }
    return tool;
  }
}
