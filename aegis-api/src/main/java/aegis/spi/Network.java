package aegis.spi;

import java.io.IOException;
import java.net.ConnectException;

/**
 * The host's side of one sandbox's network. The rung passes on what the tool asks, unchecked; the
 * host checks it, decides, dials and audits. It is safe for concurrent use. Only the host
 * implements this, and later releases may add methods.
 */
public interface Network {
  /** Returns the network that refuses everything. */
  static Network none() {
    return new Network() {
      @Override
      public boolean resolves(String name) {
        return false;
      }

      @Override
      public Connection connect(String host, int port) throws IOException {
        throw new ConnectException("the tool has no network");
      }
    };
  }

  /**
   * Tells whether the sandbox's resolver should give this name an address. Ask it of every name
   * that the tool looks up, also if it has no grant, so that the operator learns what to grant.
   * Nothing is sent to a name server.
   */
  boolean resolves(String name);

  /**
   * Connects to a name or a literal address. This blocks while the host dials. The host closes the
   * connection when the call ends, if the rung has not.
   *
   * @throws IOException if that is not granted, or cannot be reached; keep the text from the tool
   */
  Connection connect(String host, int port) throws IOException;
}
