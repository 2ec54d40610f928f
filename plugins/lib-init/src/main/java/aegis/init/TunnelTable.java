package aegis.init;

import aegis.spi.Network;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;

/** Passes a sandbox's DNS queries and TCP connections to the host's network. See network.c. */
final class TunnelTable {
  /** More look-ups than this at once are dropped, as a busy name server would drop them. */
  private static final int MAX_QUERIES = 64;

  private final Consumer<Frame> send;
  private final ConnectionSplicer splicer;
  private final LoopbackAddresses addresses;
  private final boolean answersAll;
  private final Map<Integer, Tunnel> open = new ConcurrentHashMap<>();
  private final Semaphore queries = new Semaphore(MAX_QUERIES);
  private volatile Network network = Network.none();

  /**
   * With {@code answersAll}, a name that is not granted gets a loopback address too. The tool then
   * goes on to connect, which fails as well but shows the port that it wants.
   */
  TunnelTable(
      LoopbackAddresses addresses,
      boolean answersAll,
      Consumer<Frame> send,
      ConnectionSplicer splicer) {
    this.send = send;
    this.splicer = splicer;
    this.addresses = addresses;
    this.answersAll = answersAll;
  }

  void useNetwork(Network hostNetwork) {
    network = hostNetwork;
  }

  /** Handles a datagram, or a frame about a connection. It never blocks. */
  void receive(Frame frame) throws ProtocolException {
    if (frame.type() == FrameType.DATAGRAM) {
      if (queries.tryAcquire()) {
        ChannelThreads.POOL.execute(() -> answer(frame.payload()));
      }
    } else if (frame.type() == FrameType.OPEN) {
      connect(frame.stream(), frame.payload());
    } else {
      // The init may still send frames for a connection that the host has just released.
      Tunnel tunnel = open.get(frame.stream());
      if (tunnel != null) {
        tunnel.receive(frame);
      }
    }
  }

  private void answer(byte[] datagram) {
    try {
      byte[] query = Arrays.copyOfRange(datagram, InitProtocol.PEER_SIZE, datagram.length);
      NameService.answer(query, this::addressOf)
          .map(
              reply ->
                  ByteBuffer.allocate(InitProtocol.PEER_SIZE + reply.length)
                      .put(datagram, 0, InitProtocol.PEER_SIZE)
                      .put(reply)
                      .array())
          .ifPresent(reply -> send.accept(new Frame(FrameType.DATAGRAM, 0, reply)));
    } finally {
      queries.release();
    }
  }

  private Optional<Integer> addressOf(String name) {
    return network.resolves(name) || answersAll ? addresses.of(name) : Optional.empty();
  }

  private void connect(int stream, byte[] target) throws ProtocolException {
    Tunnel tunnel = new Tunnel(stream, send, splicer, () -> open.remove(stream));
    if (open.putIfAbsent(stream, tunnel) != null) {
      throw new ProtocolException("a connection under a number that is in use");
    }
    int port = ByteBuffer.wrap(target).getChar(InitProtocol.ADDRESS_SIZE);
    String host = addresses.hostFor(Arrays.copyOf(target, InitProtocol.ADDRESS_SIZE), port);
    Network dialled =
        TcpNameService.isAt(host, port) ? new TcpNameService(this::addressOf) : network;
    ChannelThreads.POOL.execute(() -> tunnel.run(dialled, host, port));
  }

  /**
   * Waits until the data that a tool wrote just before it ended has been sent, as a kernel would
   * still send it.
   */
  void awaitDelivery(Duration timeout) throws InterruptedException {
    long deadline = System.nanoTime() + timeout.toNanos();
    for (Tunnel tunnel : open.values()) {
      tunnel.awaitDelivery(deadline - System.nanoTime());
    }
  }

  void closeAll() {
    open.values().forEach(Tunnel::abort);
  }
}
