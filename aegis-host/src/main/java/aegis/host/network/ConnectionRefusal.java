package aegis.host.network;

import java.io.IOException;

/** The host refuses a connection by policy. Other exceptions mean that connecting failed. */
final class ConnectionRefusal extends IOException {
  private static final long serialVersionUID = 1L;

  private final String fix;

  ConnectionRefusal(String reason, String fix) {
    super(reason);
    this.fix = fix;
  }

  String fix() {
    return fix;
  }
}
