package aegis.host.intercept;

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
 * The mechanism behind secrets, which the module {@code aegis.secrets} provides: it ends TLS and
 * rewrites HTTP. The host makes each decision. This is private to Aegis, and may change.
 */
public interface Interceptor {
  /**
   * Returns an interceptor that also trusts the authorities in a PEM file to vouch for servers.
   *
   * @throws IOException if the file holds none
   */
  Interceptor trusting(Path authorities) throws IOException;

  /** Makes the authority of one sandbox. Takes the values to mask, and the sandbox's time limit. */
  Shield shield(List<String> secrets, Optional<Duration> life);

  /** What stands between one sandbox and its secrets' hosts. */
  interface Shield {
    /** Returns the files, for the tool's home, that hold the authority. */
    Map<String, byte[]> homeFiles();

    /** Sets the variables that lead clients to those files. */
    void trust(Map<String, String> environment, String home);

    /** Takes over a connection to a server, and returns the tool's end. */
    Connection intercept(Connection server, Terms terms) throws IOException;
  }

  /** The host's decisions on one connection. */
  interface Terms {
    Endpoint target();

    /** Returns the one spelling of a host that the tool named, if that is the target's host. */
    Optional<String> asTarget(String host);

    /** Returns each name and address by which the tool may have meant the target. */
    List<String> names();

    /** Tells whether the target is this machine, so that a secret may go to it unencrypted. */
    boolean isLoopback();

    /** Returns the value for each placeholder that may be swapped here. */
    Map<String, String> swaps();

    /**
     * Charges and audits a request that uses these placeholders, or returns why it may not go.
     *
     * @throws IOException if it cannot be audited
     */
    Optional<String> charge(Set<String> placeholders) throws IOException;

    /** Records why a request was not passed on. Neither text may hold what the tool sent. */
    void refused(String reason, String fix);
  }
}
