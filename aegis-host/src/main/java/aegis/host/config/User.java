package aegis.host.config;

import aegis.host.text.Suggestions;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A caller of the gateway, with a token and a list of tools. Immutable. */
public final class User {
  static final Set<String> KEYS = Set.of("token-file", "tools", "label");

  private static final Pattern NAME = Pattern.compile("[\\p{L}\\p{N}_][\\p{L}\\p{N}_.+@-]{0,127}");
  private static final Set<String> SCOPES = Set.of("user", "session");

  private final String name;
  private final Path tokenFile;
  private final List<String> tools = new ArrayList<>();
  private final boolean hasLabelPerSession;

  /**
   * Reads one entry of {@code users}. Its errors repeat no unknown value, in case that is a token.
   */
  User(Path config, String name, Setting definition) {
    Setting own = definition.named("user \"" + name + "\"");
    if (!NAME.matcher(name).matches()) {
      throw own.wrong("cannot be a user's name. Use up to 128 letters, digits and _.+@-");
    }
    if (name.matches(".*-session-\\d+")) {
      throw own.wrong("would have the name of another user's conversation. Give it another ending");
    }
    Setting token = own.entries(Setting::folded).get("token");
    if (token != null) {
      throw token.wrong("must not be in the config. Put it in a file, and name that as token-file");
    }
    Map<String, Setting> keys = own.section(KEYS);
    Setting file = keys.get("token-file");
    Setting listed = keys.get("tools");
    if (file == null || listed == null) {
      throw own.wrong(
          "needs token-file and tools, as in {token-file: tokens/" + name + ", tools: [count]}");
    }
    this.name = name;
    tokenFile = config.toAbsolutePath().resolveSibling(file.path());
    listed.items().forEach(item -> item.apply(() -> tools.add(Wildcard.forNames(item.text()))));
    Setting label = keys.get("label");
    String scope = label == null ? "user" : Setting.folded(label.text());
    if (label != null && !SCOPES.contains(scope)) {
      throw label.wrong("cannot be \"" + scope + "\". " + Suggestions.advice(scope, SCOPES));
    }
    hasLabelPerSession = scope.equals("session");
  }

  /** Returns the user's name. */
  public String name() {
    return name;
  }

  /** Returns the absolute path of the file that holds the user's tokens, one on each line. */
  public Path tokenFile() {
    return tokenFile;
  }

  /** Returns the keys of the user's tools, in which {@code *} stands for any text. */
  public List<String> tools() {
    return List.copyOf(tools);
  }

  /** Tells whether the user may list and call the configured tool of this name. */
  public boolean mayUse(String tool) {
    return Wildcard.anyMatches(tools, tool);
  }

  /** Tells whether each session starts with no tags, rather than with the user's lasting label. */
  public boolean hasLabelPerSession() {
    return hasLabelPerSession;
  }

  private List<Object> values() {
    return List.of(name, tokenFile, tools, hasLabelPerSession);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof User that && values().equals(that.values());
  }

  @Override
  public int hashCode() {
    return values().hashCode();
  }

  @Override
  public String toString() {
    return "user \"" + name + "\"";
  }
}
