package aegis.host.config;

import static java.util.Objects.requireNonNull;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * A value that a tool may use and never see. The tool's variable holds a placeholder, which the
 * host swaps in the headers of requests to the secret's hosts. Immutable; it holds only the source.
 */
public final class Secret {
  private final String name;
  private final @Nullable String variable;
  private final @Nullable Path file;
  private final List<String> hosts;
  private final OptionalLong requests;

  private Secret(
      String name,
      @Nullable String variable,
      @Nullable Path file,
      List<String> hosts,
      OptionalLong requests) {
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
    return new Secret(name, hostVariable, null, List.of(), OptionalLong.empty());
  }

  /** Returns the secret {@code name}, whose value is a file's one line. */
  public static Secret fromFile(String name, Path file) {
    return new Secret(name, null, requireNonNull(file), List.of(), OptionalLong.empty());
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
    return new Secret(name, variable, file, List.copyOf(more), requests);
  }

  /** Returns a copy whose hosts get at most this many requests, from all of one grant's calls. */
  public Secret withRequests(long budget) {
    if (budget < 0) {
      throw new ConfigException("a budget of requests cannot be negative");
    }
    return new Secret(name, variable, file, hosts, OptionalLong.of(budget));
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
