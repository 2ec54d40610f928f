package aegis.host.config;

import aegis.host.text.Suggestions;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The settings of a tool that the MCP gateway applies: which of a server's tools it offers, which
 * calls wait for the operator, and where a remote server is. Only a config sets them. Immutable.
 */
public final class GatewaySettings {
  /** The name of the rung, provided by the gateway, that stands for a remote server. */
  public static final String REMOTE_RUNG = "remote-mcp";

  private static final Duration DEFAULT_APPROVAL_TIME = Duration.ofMinutes(5);

  /** Collects the settings for {@link Tool.Builder}. */
  static final class Draft {
    @Nullable List<String> only;
    final List<String> deny = new ArrayList<>();
    final List<String> approve = new ArrayList<>();
    Duration approvalTime = DEFAULT_APPROVAL_TIME;
    @Nullable URI url;
    List<Path> tokenFiles = List.of();
  }

  private final Optional<List<String>> only;
  private final List<String> deny;
  private final List<String> approve;
  private final Duration approvalTime;
  private final Optional<URI> url;
  private final List<Path> tokenFiles;

  GatewaySettings(Draft draft) {
    only = Optional.ofNullable(draft.only).map(List::copyOf);
    deny = List.copyOf(draft.deny);
    approve = List.copyOf(draft.approve);
    approvalTime = draft.approvalTime;
    url = Optional.ofNullable(draft.url);
    tokenFiles = draft.tokenFiles;
  }

  /**
   * Returns the patterns under each of {@code only}, {@code deny} and {@code approve} that is set.
   */
  public Map<String, List<String>> patterns() {
    Map<String, List<String>> patterns = new LinkedHashMap<>();
    only.ifPresent(given -> patterns.put("only", given));
    if (!deny.isEmpty()) {
      patterns.put("deny", deny);
    }
    if (!approve.isEmpty()) {
      patterns.put("approve", approve);
    }
    return patterns;
  }

  /**
   * Returns a sentence on each pattern that matches none of these names, with its key and index.
   */
  public Map<String, String> unmatched(Collection<String> names) {
    Map<String, String> found = new LinkedHashMap<>();
    patterns()
        .forEach(
            (key, patterns) -> {
              for (int i = 0; i < patterns.size(); i++) {
                String pattern = patterns.get(i);
                if (names.stream().noneMatch(name -> Wildcard.matches(pattern, name))) {
                  found.put(
                      key + "." + i,
                      "%s: \"%s\" matches none of its tools. %s"
                          .formatted(key, pattern, Suggestions.advice(pattern, names)));
                }
              }
            });
    return found;
  }

  /** Tells whether a tool may be listed and called. Takes the server's own name for it. */
  public boolean offers(String item) {
    return only.map(patterns -> Wildcard.anyMatches(patterns, item)).orElse(true)
        && !Wildcard.anyMatches(deny, item);
  }

  /** Tells whether each call of a tool waits for the operator. A command's name is empty. */
  public boolean needsApproval(String item) {
    return Wildcard.anyMatches(approve, item);
  }

  /** Returns how long a call waits for the operator before it is denied. */
  public Duration approvalTime() {
    return approvalTime;
  }

  /** Returns the address of a remote server. Its headers are the tool's variables. */
  public Optional<URI> url() {
    return url;
  }

  /** Returns the token files of the config's users, which the tool must not see. */
  public List<Path> tokenFiles() {
    return tokenFiles;
  }

  private List<Object> values() {
    return List.of(only, deny, approve, approvalTime, url);
  }

  /** Ignores the token files, so that a new user does not count as a change to every tool. */
  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof GatewaySettings that && values().equals(that.values());
  }

  @Override
  public int hashCode() {
    return values().hashCode();
  }
}
