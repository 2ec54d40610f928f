package aegis.cli.grants;

import aegis.spi.AccessAttempt;
import aegis.spi.Endpoint;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Finds the endpoints that a tool tried to reach without a grant. It contacts none of them. */
final class DeniedEndpoints {
  /** The tool chose the name, and only a well-formed one can be granted. */
  private static final Pattern ENDPOINT =
      Pattern.compile("(?:([a-z0-9_][a-z0-9_.-]*)|\\[([0-9a-f:]+)]):(\\d+)");

  private static final Pattern LOOPBACK =
      Pattern.compile("localhost|127\\.0\\.0\\.1|0\\.0\\.0\\.0|0:0:0:0:0:0:0:[01]");

  private static final int DNS_PORT = 53;

  private DeniedEndpoints() {}

  static List<String> among(List<AccessAttempt> attempts, List<Endpoint> granted) {
    return attempts.stream()
        .filter(attempt -> attempt.kind() == AccessAttempt.Kind.CONNECT)
        .flatMap(attempt -> parse(attempt.target()).stream())
        .filter(target -> granted.stream().noneMatch(grant -> covers(grant, target)))
        // On loopback, a tool also reaches its own servers, and looks for some that nobody runs.
        .filter(
            target -> !isLoopback(target) || (target.port() != DNS_PORT && isServed(target.port())))
        .map(Endpoint::toString)
        .distinct()
        .toList();
  }

  private static Optional<Endpoint> parse(String text) {
    Matcher parts = ENDPOINT.matcher(text);
    if (!parts.matches()) {
      return Optional.empty();
    }
    String host = parts.group(1) == null ? parts.group(2) : parts.group(1);
    return Optional.of(
        Endpoint.of(
            LOOPBACK.matcher(host).matches() ? "localhost" : host,
            Integer.parseInt(parts.group(3))));
  }

  private static boolean isLoopback(Endpoint endpoint) {
    return LOOPBACK.matcher(endpoint.host()).matches();
  }

  private static boolean covers(Endpoint grant, Endpoint target) {
    return grant.port() == target.port()
        && (grant.covers(target.host()) || (isLoopback(grant) && isLoopback(target)));
  }

  /** Tells whether a program of this machine listens on a port, by the kernel's own table. */
  private static boolean isServed(int port) {
    Pattern listening = Pattern.compile(":%04X [0:]+ 0A ".formatted(port));
    for (String table : List.of("/proc/net/tcp", "/proc/net/tcp6")) {
      try (Stream<String> sockets = Files.lines(Path.of(table))) {
        if (sockets.anyMatch(listening.asPredicate())) {
          return true;
        }
      } catch (IOException noSuchProtocol) {
        // The other table may exist.
      }
    }
    return false;
  }
}
