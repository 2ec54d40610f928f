package aegis.host.network;

import aegis.host.config.Secret;
import aegis.spi.Endpoint;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;

/** A secret's value, and what is left of its budget. All calls of one grant share it. */
public final class Credential {
  private final Secret secret;
  private final String value;
  private final AtomicLong requestsLeft;

  public Credential(Secret secret, String value) {
    this.secret = secret;
    this.value = value;
    requestsLeft = new AtomicLong(secret.requests().orElse(Long.MAX_VALUE));
  }

  public Secret secret() {
    return secret;
  }

  String value() {
    return value;
  }

  /** Tells whether one of the secret's hosts is this target. */
  public boolean isFor(Endpoint target) {
    for (String host : secret.hosts()) {
      // A config's spelling ends in a bracket unless a port follows.
      int colon = host.endsWith("]") ? -1 : host.lastIndexOf(':');
      int port = colon < 0 ? target.port() : Integer.parseInt(host.substring(colon + 1));
      String name = host.substring(0, colon < 0 ? host.length() : colon).replaceAll("[\\[\\]]", "");
      if (new NetworkPolicy(List.of(Endpoint.of(name, port)), false).allows(target)) {
        return true;
      }
    }
    return false;
  }

  /** Tells whether one of the secret's hosts lies within a grant. */
  public boolean meets(Endpoint grant) {
    return isFor(grant)
        || secret.hosts().stream()
            .map(host -> host.replaceFirst(":" + grant.port() + "$", ""))
            .anyMatch(grant::covers);
  }

  boolean charge() {
    return requestsLeft.getAndUpdate(left -> Math.max(0, left - 1)) > 0;
  }

  void refund() {
    requestsLeft.incrementAndGet();
  }

  /** Returns what makes two of these the same authority. It holds the value. */
  public List<Object> identity() {
    return List.of(
        secret.name(), secret.hosts(), secret.requests(), secret.methods(), secret.paths(), value);
  }
}
