package aegis.host;

import aegis.host.environment.SystemAccess;
import aegis.host.text.HostNames;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.UnknownHostException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;

/** Names, variables and a dialer of a test's own. Whatever is dialled, a local server answers. */
final class FakeSystemAccess implements SystemAccess, AutoCloseable {
  final Map<String, List<String>> names = new HashMap<>();
  final Map<String, String> variables = new HashMap<>();
  final List<String> lookedUp = new CopyOnWriteArrayList<>();
  final List<String> dialled = new CopyOnWriteArrayList<>();
  final Set<String> down = new HashSet<>();
  final ServerSocket server;

  FakeSystemAccess() throws IOException {
    server = new ServerSocket(0, 256, InetAddress.getLoopbackAddress());
  }

  @Override
  public List<InetAddress> resolve(String name) throws UnknownHostException {
    lookedUp.add(name);
    if (!names.containsKey(name)) {
      throw new UnknownHostException(name);
    }
    return names.get(name).stream().map(text -> HostNames.literal(text).orElseThrow()).toList();
  }

  @Override
  public void dial(Socket socket, InetSocketAddress address, int millis) throws IOException {
    String host = address.getAddress().getHostAddress();
    dialled.add(host + ":" + address.getPort());
    if (down.contains(host)) {
      throw new ConnectException("Connection refused");
    }
    socket.connect(server.getLocalSocketAddress());
  }

  @Override
  public Optional<String> variable(String name) {
    return Optional.ofNullable(variables.get(name));
  }

  @Override
  public void close() throws IOException {
    server.close();
  }
}
