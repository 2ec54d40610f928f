package aegis.secrets;

import aegis.spi.secrets.SecretInterceptor;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * Intercepts tools' connections to their secrets' hosts, for HTTP and WebSocket, with or without
 * TLS.
 */
public final class HttpInterceptor implements SecretInterceptor {
  private final TrustedRoots roots;

  /** Trusts what this JVM and this system trust. */
  public HttpInterceptor() {
    this(TrustedRoots.ofMachine());
  }

  private HttpInterceptor(TrustedRoots roots) {
    this.roots = roots;
  }

  @Override
  public SecretInterceptor trusting(Path authorities) throws IOException {
    return new HttpInterceptor(roots.and(authorities));
  }

  @Override
  public ForSandbox forSandbox(List<String> secrets, Optional<Duration> life) {
    return new SandboxInterceptor(
        roots, new CertificateAuthority(life), SecretEncodings.of(secrets));
  }
}
