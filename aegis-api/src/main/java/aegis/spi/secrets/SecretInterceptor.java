package aegis.spi.secrets;

import aegis.spi.Connection;
import aegis.spi.Endpoint;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * The mechanism behind secrets: it terminates a tool's TLS connections and rewrites their HTTP. The
 * plugin {@code aegis-secrets} provides it, and the host makes every decision. This interface is
 * private to Aegis, and may change in any release.
 */
public interface SecretInterceptor {
  /**
   * Exports this package to a plugin's module. A qualified export does not reach a module that is
   * in another layer.
   */
  static void exportTo(Module plugin) {
    SecretInterceptor.class
        .getModule()
        .addExports(SecretInterceptor.class.getPackageName(), plugin);
  }

  /**
   * Returns an interceptor that also trusts the certificate authorities in a PEM file.
   *
   * @throws IOException if the file holds none
   */
  SecretInterceptor trusting(Path authorities) throws IOException;

  /** Prepares to intercept one sandbox. Takes the values to mask, and the sandbox's time limit. */
  ForSandbox forSandbox(List<String> secrets, Optional<Duration> timeLimit);

  /** Intercepts the connections of one sandbox, with a certificate authority of its own. */
  interface ForSandbox {
    /** Returns the files, for the tool's home, that hold that authority's certificate. */
    Map<String, byte[]> homeFiles();

    /** Sets the variables that make the tool's TLS clients trust those files. */
    void trust(Map<String, String> environment, String home);

    /** Takes over a connection to a server, and returns the connection that the tool gets. */
    Connection intercept(Connection server, ConnectionPolicy policy) throws IOException;
  }

  /** The host's decisions on one connection. */
  interface ConnectionPolicy {
    Endpoint target();

    /** Returns the canonical form of a host that the tool named, if that is the target's host. */
    Optional<String> asTarget(String host);

    /** Returns each name and address by which the tool may have meant the target. */
    List<String> names();

    /** Tells whether the target is this machine, so that a secret may go to it unencrypted. */
    boolean isLoopback();

    /** Returns the secret's value for each placeholder that may be replaced here. */
    Map<String, String> replacements();

    /** Tells whether a secret behind these placeholders is limited to some methods or paths. */
    boolean hasRules(Set<String> placeholders);

    /** Returns why these placeholders may not be replaced in such a request, if they may not. */
    Optional<String> forbids(Set<String> placeholders, String method, String path);

    /**
     * Charges and audits a request that uses these placeholders, or returns why it may not be sent.
     *
     * @throws IOException if it cannot be audited
     */
    Optional<String> charge(Set<String> placeholders) throws IOException;

    /** Records why a request was not passed on. Neither text may hold what the tool sent. */
    void refused(String reason, String fix);
  }
}
