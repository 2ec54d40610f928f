package aegis.host.config;

import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A port inside a sandbox that can be reached at the host's loopback. Immutable. */
public final class PublishedPort {
  private static final Pattern FORM = Pattern.compile("(?:([0-9]{1,5}):)?([0-9]{1,5})");
  private static final int MAX_PORT = 65535;

  private final int hostPort;
  private final int port;

  private PublishedPort(int hostPort, int port) {
    this.hostPort = hostPort;
    this.port = port;
  }

  static PublishedPort parse(String text) {
    Matcher parts = FORM.matcher(text.strip());
    if (parts.matches()) {
      int port = Integer.parseInt(parts.group(2));
      int hostPort = parts.group(1) == null ? port : Integer.parseInt(parts.group(1));
      if (port > 0 && port <= MAX_PORT && hostPort <= MAX_PORT) {
        return new PublishedPort(hostPort, port);
      }
    }
    throw new ConfigException(
        ("\"%s\" cannot be published. Give PORT or HOST_PORT:PORT, each from 1 to 65535, or 0:PORT"
                + " for a free one. The address is always the host's loopback")
            .formatted(text));
  }

  /** Returns the port of the host, or 0 for any free one. */
  public int hostPort() {
    return hostPort;
  }

  /** Returns the port inside the sandbox. */
  public int port() {
    return port;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof PublishedPort that && hostPort == that.hostPort && port == that.port;
  }

  @Override
  public int hashCode() {
    return 31 * hostPort + port;
  }

  /** Returns {@code HOST_PORT:PORT}. */
  @Override
  public String toString() {
    return hostPort + ":" + port;
  }
}
