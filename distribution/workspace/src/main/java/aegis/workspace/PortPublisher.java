package aegis.workspace;

import aegis.host.Exchange;
import aegis.host.config.PublishedPort;
import aegis.workspace.channel.ChannelSlot;
import aegis.workspace.channel.StepFrame;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.StandardProtocolFamily;
import java.nio.channels.ServerSocketChannel;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.LockSupport;

/**
 * Listens on the host's loopback, and carries each connection through the channel to a port in the
 * sandbox. A connection is a request like a step: it passes the flow check, and is audited.
 */
final class PortPublisher {
  static final int MAX_CONNECTIONS = 96;

  private final Map<ServerSocket, Integer> listeners = new LinkedHashMap<>();
  private final Set<Socket> open = ConcurrentHashMap.newKeySet();

  /** Further clients wait in the kernel's queue. */
  private final Semaphore places = new Semaphore(MAX_CONNECTIONS);

  private PortPublisher() {}

  static PortPublisher listen(List<PublishedPort> ports) throws RefusalException {
    PortPublisher publisher = new PortPublisher();
    for (PublishedPort port : ports) {
      try {
        ServerSocket listener = ServerSocketChannel.open(StandardProtocolFamily.INET).socket();
        publisher.listeners.put(listener, port.port());
        listener.bind(
            new InetSocketAddress(
                InetAddress.getByAddress(new byte[] {127, 0, 0, 1}), port.hostPort()),
            MAX_CONNECTIONS);
      } catch (IOException e) {
        publisher.close();
        throw new RefusalException(
            StepEnding.failed(
                "port %d of the host cannot be used (%s). Free it, or publish 0:%d to take any free port"
                    .formatted(port.hostPort(), e.getMessage(), port.port())));
      }
    }
    return publisher;
  }

  /** Returns the host's port for each published one. */
  Map<Integer, Integer> hostPorts() {
    Map<Integer, Integer> ports = new TreeMap<>();
    listeners.forEach((listener, port) -> ports.putIfAbsent(port, listener.getLocalPort()));
    return ports;
  }

  void serve(WorkspaceSandbox sandbox) {
    listeners.forEach(
        (listener, port) -> sandbox.services().execute(() -> accept(listener, port, sandbox)));
  }

  private void accept(ServerSocket listener, int port, WorkspaceSandbox sandbox) {
    while (!listener.isClosed()) {
      try {
        Socket client = listener.accept();
        open.add(client);
        places.acquireUninterruptibly();
        if (!sandbox.services().execute(() -> relay(client, port, sandbox))) {
          release(client);
        }
      } catch (IOException closedOrOutOfDescriptors) {
        LockSupport.parkNanos(Duration.ofMillis(10).toNanos());
      }
    }
  }

  private void relay(Socket client, int port, WorkspaceSandbox sandbox) {
    if (!sandbox.enter()) {
      release(client);
      return;
    }
    try {
      Exchange exchange = sandbox.admit("connect " + port);
      ChannelSlot slot = sandbox.channel().newSlot(StepFrame.WINDOW, Long.MAX_VALUE, () -> {});
      sandbox.channel().connect(slot, port);
      try {
        client.setTcpNoDelay(true);
        if (!sandbox.services().execute(() -> copyInput(client, slot))) {
          throw new IOException("no thread can be started");
        }
        slot.stdout().transferTo(client.getOutputStream());
        client.shutdownOutput();
      } catch (IOException clientHasGone) {
        slot.send(StepFrame.KILL, 0);
      }
      if (slot.ended().join().filter(last -> last.type() == StepFrame.FAILED).isPresent()) {
        exchange.completedWithError(slot.sent(), slot.received());
      } else {
        exchange.completed(slot.sent(), slot.received());
      }
    } catch (RefusalException audited) {
      // The client sees the connection close.
    } finally {
      release(client);
      sandbox.leave();
    }
  }

  private static void copyInput(Socket client, ChannelSlot slot) {
    try (OutputStream server = slot.stdin()) {
      client.getInputStream().transferTo(server);
    } catch (IOException eitherHasGone) {
      // What the server has already answered is still delivered, unless the client is gone too.
    }
  }

  private void release(Socket client) {
    open.remove(client);
    closeQuietly(client);
    places.release();
  }

  void close() {
    listeners.keySet().forEach(PortPublisher::closeQuietly);
    open.forEach(PortPublisher::closeQuietly);
  }

  private static void closeQuietly(Closeable socket) {
    try {
      socket.close();
    } catch (IOException alreadyBroken) {
      // The descriptor is released all the same.
    }
  }
}
