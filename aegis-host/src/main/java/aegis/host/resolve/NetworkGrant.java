package aegis.host.resolve;

import aegis.api.Restriction;
import aegis.host.config.Tool;
import aegis.host.environment.SystemAccess;
import aegis.host.network.Credential;
import aegis.host.network.NetworkPolicy;
import aegis.host.network.SandboxNetwork;
import aegis.host.network.SecretInjector;
import aegis.host.text.HostNames;
import aegis.spi.Endpoint;
import aegis.spi.Launch;
import aegis.spi.secrets.SecretInterceptor;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;

/**
 * A capability's network and secrets.
 *
 * @param resolvedSecrets all the tool's secrets; one that was given up is still masked and still
 *     counted
 * @param secrets the names of those whose placeholders the tool gets
 */
public record NetworkGrant(
    NetworkPolicy policy, Optional<ResolvedSecrets> resolvedSecrets, Set<String> secrets) {
  static NetworkGrant of(
      Tool tool,
      FileView view,
      SystemAccess system,
      Supplier<Optional<SecretInterceptor>> interceptors) {
    Set<String> names = new HashSet<>();
    tool.secrets().forEach(secret -> names.add(secret.name()));
    return new NetworkGrant(
        new NetworkPolicy(tool.network(), tool.source().isPresent()),
        ResolvedSecrets.open(tool, view, system, interceptors),
        names);
  }

  /** Returns the launch with its sandbox's network, and with placeholders for its secrets. */
  public Launch attach(
      SandboxNetwork network, Launch launch, String home, Optional<Duration> timeLimit) {
    if (resolvedSecrets.isEmpty()) {
      return launch.withNetwork(network);
    }
    SecretInjector injector =
        new SecretInjector(
            resolvedSecrets.get().credentials(), resolvedSecrets.get().interceptor(), timeLimit);
    network.useSecrets(injector);
    return injector.equip(launch, secrets, home).withNetwork(network);
  }

  /**
   * Returns a narrower grant, or throws {@link IllegalArgumentException} with a message for the
   * agent.
   */
  NetworkGrant narrowed(Restriction restriction) {
    Set<String> kept = new HashSet<>(secrets);
    restriction.variables().ifPresent(kept::retainAll);
    List<Endpoint> endpoints =
        restriction
            .network()
            .map(texts -> texts.stream().map(this::within).toList())
            .orElse(policy.endpoints());
    return new NetworkGrant(
        new NetworkPolicy(endpoints, policy.configured()), resolvedSecrets, kept);
  }

  private Endpoint within(String text) {
    int colon = Math.max(0, text.lastIndexOf(':'));
    String port = text.substring(Math.min(colon + 1, text.length()));
    return HostNames.pattern(text.substring(0, colon))
        .filter(host -> port.matches("[1-9]\\d{0,4}") && Integer.parseInt(port) <= 0xFFFF)
        .map(host -> Endpoint.of(host, Integer.parseInt(port)))
        .filter(policy::names)
        .orElseThrow(
            () ->
                new IllegalArgumentException(
                    "this capability has no endpoint " + text + ", and delegation only narrows"));
  }

  List<?> identity() {
    return resolvedSecrets.stream()
        .flatMap(v -> v.credentials().stream())
        .map(Credential::identity)
        .toList();
  }
}
