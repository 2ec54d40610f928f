package aegis.host.network;

import aegis.host.text.HostNames;
import aegis.spi.Endpoint;
import java.util.List;

/**
 * The endpoints of one capability.
 *
 * @param configured whether the tool is from a config, which decides how a fix is worded
 */
public record NetworkPolicy(List<Endpoint> endpoints, boolean configured) {
  /** Tells whether a grant covers the target exactly as it is written. */
  public boolean names(Endpoint target) {
    return endpoints.stream().anyMatch(e -> e.port() == target.port() && e.covers(target.host()));
  }

  /** As {@link #names}, but {@code localhost} and its two addresses stand for each other. */
  public boolean allows(Endpoint target) {
    if (names(target)) {
      return true;
    }
    if (target.host().equals("localhost")) {
      return HostNames.LOOPBACK.stream()
          .anyMatch(address -> names(Endpoint.of(address.getHostAddress(), target.port())));
    }
    return HostNames.isLocalhost(target.host()) && names(Endpoint.of("localhost", target.port()));
  }

  boolean knows(String name) {
    return endpoints.stream().anyMatch(grant -> allows(Endpoint.of(name, grant.port())));
  }

  String howToGrant(String endpoint) {
    return configured
        ? "To allow it, add \"" + endpoint + "\" to the tool's network list"
        : "To allow it, add --network " + endpoint;
  }
}
