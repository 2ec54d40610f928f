package aegis.host.network;

import aegis.host.environment.SystemAccess;
import aegis.host.text.HostNames;
import aegis.spi.Endpoint;
import aegis.spi.ImageStore;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.Socket;
import java.net.UnknownHostException;

/** Makes the operator's own connections for a pull, through the same proxy as a tool's. */
public record RegistryConnector(SystemAccess system) implements ImageStore.Connector {
  private static final int TIMEOUT_MILLIS = 20_000;

  @Override
  public Socket connect(String host, int port) throws IOException {
    String name = HostNames.canonical(host).orElseThrow(() -> new UnknownHostException(host));
    Endpoint target = Endpoint.of(name, port);
    UpstreamProxy proxy = UpstreamProxy.toward(target, system).orElse(null);
    if (proxy == null) {
      return direct(name, port);
    }
    Socket socket = direct(proxy.host(), proxy.port());
    try {
      proxy.tunnel(socket, target);
      return socket;
    } catch (IOException e) {
      socket.close();
      throw e;
    }
  }

  private static Socket direct(String host, int port) throws IOException {
    IOException failure = new UnknownHostException(host);
    for (InetAddress address : InetAddress.getAllByName(host)) {
      Socket socket = new Socket(Proxy.NO_PROXY);
      try {
        socket.connect(new InetSocketAddress(address, port), TIMEOUT_MILLIS);
        socket.setSoTimeout(TIMEOUT_MILLIS);
        return socket;
      } catch (IOException e) {
        socket.close();
        failure = e;
      }
    }
    throw failure;
  }
}
