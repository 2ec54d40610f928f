package aegis.host.network;

import aegis.host.config.Secret;
import aegis.host.text.HostNames;
import aegis.host.thread.ContextLoader;
import aegis.spi.Connection;
import aegis.spi.Endpoint;
import aegis.spi.Launch;
import aegis.spi.secrets.SecretInterceptor;
import java.io.IOException;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The secrets of one sandbox: their placeholders, and the decisions on each use of them. */
public final class SecretInjector {
  private static final SecureRandom RANDOM = new SecureRandom();

  private final Map<Credential, String> placeholders = new LinkedHashMap<>();
  private final SecretInterceptor.ForSandbox sandbox;
  private final ClassLoader loader;

  /** Takes how long the sandbox may live, if that is bounded. */
  public SecretInjector(
      List<Credential> credentials, SecretInterceptor interceptor, Optional<Duration> life) {
    for (Credential credential : credentials) {
      byte[] random = new byte[16];
      RANDOM.nextBytes(random);
      placeholders.put(credential, "aegis-placeholder-" + HexFormat.of().formatHex(random));
    }
    loader = interceptor.getClass().getClassLoader();
    try (ContextLoader context = new ContextLoader(loader)) {
      sandbox = interceptor.forSandbox(credentials.stream().map(Credential::value).toList(), life);
    }
  }

  /**
   * Returns the launch with the placeholders of these secrets, and with what makes its TLS clients
   * trust the interceptor.
   */
  public Launch equip(Launch launch, Set<String> secrets, String home) {
    Map<String, String> environment = new HashMap<>(launch.environment());
    placeholders.forEach(
        (credential, placeholder) -> {
          if (secrets.contains(credential.secret().name())) {
            environment.put(credential.secret().name(), placeholder);
          }
        });
    try (ContextLoader context = new ContextLoader(loader)) {
      sandbox.trust(environment, home);
      Launch equipped = Launch.of(launch.command(), environment).withHomeFiles(sandbox.homeFiles());
      return launch.joinsOutput() ? equipped.withJoinedOutput() : equipped;
    }
  }

  /** Returns the connection for the tool, which is intercepted if the target is a secret's host. */
  Connection intercept(Connection server, Endpoint target, NetworkAudit networkAudit)
      throws IOException {
    List<Credential> due = placeholders.keySet().stream().filter(c -> c.isFor(target)).toList();
    try (ContextLoader context = new ContextLoader(loader)) {
      return due.isEmpty()
          ? server
          : sandbox.intercept(server, new Policy(target, due, networkAudit));
    }
  }

  private final class Policy implements SecretInterceptor.ConnectionPolicy {
    private final Endpoint target;
    private final List<Credential> due;
    private final NetworkAudit networkAudit;

    Policy(Endpoint target, List<Credential> due, NetworkAudit networkAudit) {
      this.target = target;
      this.due = due;
      this.networkAudit = networkAudit;
    }

    @Override
    public Endpoint target() {
      return target;
    }

    @Override
    public Optional<String> asTarget(String host) {
      return HostNames.canonical(host).filter(names()::contains);
    }

    @Override
    public List<String> names() {
      return HostNames.isLocalhost(target.host()) ? HostNames.LOCALHOST : List.of(target.host());
    }

    @Override
    public boolean isLoopback() {
      return HostNames.isLoopback(target.host());
    }

    @Override
    public Map<String, String> replacements() {
      return due.stream().collect(Collectors.toMap(placeholders::get, Credential::value));
    }

    private Stream<Secret> secretsBehind(Set<String> used) {
      return due.stream()
          .filter(credential -> used.contains(placeholders.get(credential)))
          .map(Credential::secret);
    }

    @Override
    public boolean hasRules(Set<String> used) {
      return secretsBehind(used)
          .anyMatch(secret -> !secret.methods().isEmpty() || !secret.paths().isEmpty());
    }

    @Override
    public Optional<String> forbids(Set<String> used, String method, String path) {
      return secretsBehind(used)
          .filter(secret -> !secret.allows(method, path))
          .findFirst()
          .map(
              secret ->
                  "the secret %s may be used only for %s to %s"
                      .formatted(
                          secret.name(),
                          secret.methods().isEmpty()
                              ? "requests"
                              : String.join(", ", secret.methods()),
                          secret.paths().isEmpty()
                              ? "its hosts"
                              : String.join(", ", secret.paths())));
    }

    @Override
    public Optional<String> charge(Set<String> used) throws IOException {
      for (int i = 0; i < due.size(); i++) {
        if (!due.get(i).charge()) {
          due.subList(0, i).forEach(Credential::refund);
          return Optional.of(
              "the request budget of the secret " + due.get(i).secret().name() + " is spent");
        }
      }
      List<String> names = secretsBehind(used).map(Secret::name).toList();
      try {
        networkAudit.audit().append(networkAudit.entry("request", target).put("secrets", names));
      } catch (IOException e) {
        due.forEach(Credential::refund);
        networkAudit.failed(target, String.valueOf(e.getMessage()));
        throw e;
      }
      return Optional.empty();
    }

    @Override
    public void refused(String reason, String fix) {
      networkAudit.refused(target.toString(), reason, fix);
    }
  }
}
