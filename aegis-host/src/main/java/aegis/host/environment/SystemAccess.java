package aegis.host.environment;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.UnknownHostException;
import java.util.List;
import java.util.Optional;

/** The host's access to DNS, sockets and environment variables. Tests replace it. */
public interface SystemAccess {
  SystemAccess REAL = new SystemAccess() {};

  default List<InetAddress> resolve(String name) throws UnknownHostException {
    return List.of(InetAddress.getAllByName(name));
  }

  default void dial(Socket socket, InetSocketAddress address, int millis) throws IOException {
    socket.connect(address, millis);
  }

  /** Returns one of the host's environment variables, unless it is unset or empty. */
  default Optional<String> variable(String name) {
    return Optional.ofNullable(System.getenv(name)).filter(value -> !value.isEmpty());
  }
}
