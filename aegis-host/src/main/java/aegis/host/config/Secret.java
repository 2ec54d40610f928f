package aegis.host.config;

import static java.util.Objects.requireNonNull;

import aegis.host.text.Suggestions;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A value that a tool may use and never see. The tool's variable holds a placeholder, which the
 * host swaps in the headers of requests to the secret's hosts. Immutable; it holds only the source.
 */
public final class Secret {
  private static final List<String> METHODS =
      List.of(
          "GET",
          "HEAD",
          "POST",
          "PUT",
          "PATCH",
          "DELETE",
          "OPTIONS",
          "QUERY",
          "WEBSOCKET",
          "PROPFIND",
          "PROPPATCH",
          "REPORT",
          "SEARCH",
          "MKCOL",
          "COPY",
          "MOVE",
          "LOCK",
          "UNLOCK");

  /**
   * Two dots at the start of a segment, in any spelling; a backslash; a second layer of escapes; or
   * a character at which some servers end the path.
   */
  private static final Pattern AMBIGUOUS_PATH =
      Pattern.compile("(?i)(/|%2f)(\\.|%2e){2}|\\\\|%5c|%25|%u|%c[01]|%[01]|%3f|%23|[;#]|[^!-~]");

  private final String name;
  private final @Nullable String variable;
  private final @Nullable Path file;
  private final List<String> hosts;
  private final OptionalLong requests;
  private final List<String> methods;
  private final List<String> paths;

  private Secret(
      String name,
      @Nullable String variable,
      @Nullable Path file,
      List<String> hosts,
      OptionalLong requests,
      List<String> methods,
      List<String> paths) {
    this.methods = methods;
    this.paths = paths;
    this.name = name;
    this.variable = variable;
    this.file = file;
    this.hosts = hosts;
    this.requests = requests;
  }

  /** Returns the secret {@code name}, whose value is in one of the host's variables. */
  public static Secret fromEnv(String name, String hostVariable) {
    if (!hostVariable.matches("[A-Za-z_]\\w*")) {
      // The text is not repeated, since it may be the value itself.
      throw new ConfigException(
          "from-env takes the name of a variable, with no $, as in from-env: API_TOKEN");
    }
    return new Secret(
        name, hostVariable, null, List.of(), OptionalLong.empty(), List.of(), List.of());
  }

  /** Returns the secret {@code name}, whose value is a file's one line. */
  public static Secret fromFile(String name, Path file) {
    return new Secret(
        name, null, requireNonNull(file), List.of(), OptionalLong.empty(), List.of(), List.of());
  }

  /**
   * Returns a copy that is also sent to this host: a name, {@code *.domain} or an address, with or
   * without a port.
   *
   * @throws ConfigException if it is malformed
   */
  public Secret withHost(String host) {
    List<String> more = new ArrayList<>(hosts);
    more.add(EndpointParser.hostOrEndpoint(host));
    return new Secret(name, variable, file, List.copyOf(more), requests, methods, paths);
  }

  /** Returns a copy whose hosts get at most this many requests, from all of one grant's calls. */
  public Secret withRequests(long budget) {
    if (budget < 0) {
      throw new ConfigException("a budget of requests cannot be negative");
    }
    return new Secret(name, variable, file, hosts, OptionalLong.of(budget), methods, paths);
  }

  /**
   * Returns a copy that is sent only with this HTTP method, and with those added before. Opening a
   * WebSocket counts as the method {@code WEBSOCKET}.
   *
   * @throws ConfigException if it is not a known method
   */
  public Secret withMethod(String method) {
    String wanted = method.strip().toUpperCase(Locale.ROOT);
    if (!METHODS.contains(wanted)) {
      throw new ConfigException(
          "\"%s\" is not an HTTP method. %s"
              .formatted(method, Suggestions.advice(wanted, METHODS)));
    }
    return new Secret(name, variable, file, hosts, requests, plus(methods, wanted), paths);
  }

  /**
   * Returns a copy that is sent only to this path, and to those added before. In it, {@code *}
   * stands for any text, slashes included.
   *
   * @throws ConfigException if it is malformed
   */
  public Secret withPath(String pattern) {
    if (!pattern.strip().matches("/[!-~&&[^?#]]*")) {
      throw new ConfigException(
          "\"%s\" is not a path. Start it with /, and leave out the host and the query, as in /repos/acme/*"
              .formatted(pattern));
    }
    return new Secret(name, variable, file, hosts, requests, methods, plus(paths, pattern.strip()));
  }

  private static List<String> plus(List<String> list, String item) {
    return Stream.concat(list.stream(), Stream.of(item)).distinct().toList();
  }

  /** Returns the methods that the secret is limited to, or none if it has no such limit. */
  public List<String> methods() {
    return methods;
  }

  /** Returns the paths that the secret is limited to, or none if it has no such limit. */
  public List<String> paths() {
    return paths;
  }

  /**
   * Tells whether the secret may be sent with a request. Where paths are limited, one that a server
   * could take for another is refused.
   *
   * @param path as it is sent, without the query
   */
  public boolean allows(String method, String path) {
    return (methods.isEmpty() || methods.contains(method))
        && (paths.isEmpty()
            || (Wildcard.anyMatches(paths, path) && !AMBIGUOUS_PATH.matcher(path).find()));
  }

  /** Returns the variable in which the tool finds the placeholder. */
  public String name() {
    return name;
  }

  /** Returns the host's variable that holds the value, if one does. */
  public Optional<String> variable() {
    return Optional.ofNullable(variable);
  }

  /** Returns the file that holds the value, if one does. It is relative to the tool's folder. */
  public Optional<Path> file() {
    return Optional.ofNullable(file);
  }

  /** Returns the hosts, each as {@code host} or {@code host:port}. */
  public List<String> hosts() {
    return hosts;
  }

  /** Returns the budget of requests, if there is one. */
  public OptionalLong requests() {
    return requests;
  }
}
