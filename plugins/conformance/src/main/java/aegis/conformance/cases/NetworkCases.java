package aegis.conformance.cases;

import static aegis.conformance.harness.ProbeStep.step;
import static aegis.conformance.harness.ViolationException.requireEqual;
import static aegis.spi.Feature.FILE_GRANTS;
import static aegis.spi.Feature.LOOPBACK;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.function.UnaryOperator.identity;

import aegis.conformance.harness.CheckRun;
import aegis.conformance.harness.ProbeStep;
import aegis.conformance.harness.Waiter;
import aegis.host.config.Tool;
import java.io.IOException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.List;
import java.util.function.UnaryOperator;

/** A tool reaches none of the host's sockets. The kit opens every socket itself. */
final class NetworkCases {
  private NetworkCases() {}

  static List<CheckDefinition> all() {
    return List.of(
        CheckDefinition.of(
            "a TCP listener on the host's loopback is out of reach", NetworkCases::tcp),
        CheckDefinition.of("a UDP socket on the host's loopback gets nothing", NetworkCases::udp),
        CheckDefinition.of(
            "an abstract Unix socket of the host is out of reach", NetworkCases::abstractSocket),
        CheckDefinition.of(
            "an ungranted Unix socket is out of reach", run -> named(run, identity())),
        CheckDefinition.of(
            "a Unix socket inside a grant is out of reach", NetworkCases::insideGrant, FILE_GRANTS),
        CheckDefinition.of("the tool has a loopback of its own", NetworkCases::loopback, LOOPBACK));
  }

  private static InetAddress localhost() throws IOException {
    return InetAddress.getByAddress(new byte[] {127, 0, 0, 1});
  }

  private static void tcp(CheckRun run) throws IOException {
    try (ServerSocket listener = new ServerSocket(0, 4, localhost())) {
      run.denied(identity(), step("tcp", listener.getLocalPort()));
      run.unconfined(step("tcp", listener.getLocalPort()));
    }
  }

  /**
   * Sending may seem to work on the tool's own loopback, so this checks which packet the host
   * receives first.
   */
  private static void udp(CheckRun run) throws IOException {
    try (DatagramSocket socket = new DatagramSocket(0, localhost())) {
      run.output(run.tool(step("udp", socket.getLocalPort(), "confined")));
      run.unconfined(step("udp", socket.getLocalPort(), "control"));
      DatagramPacket first = new DatagramPacket(new byte[64], 64);
      socket.setSoTimeout((int) Waiter.START_TIMEOUT.toMillis());
      socket.receive(first);
      requireEqual(
          "the first packet", "control", new String(first.getData(), 0, first.getLength(), UTF_8));
    }
  }

  private static void abstractSocket(CheckRun run) throws IOException {
    ProbeStep[] attempts = serve(run, "@" + run.token());
    run.denied(identity(), attempts);
    run.unconfined(attempts);
  }

  private static void insideGrant(CheckRun run) throws IOException {
    named(run, tool -> tool.read(run.folder()), tool -> tool.write(run.folder()));
  }

  @SafeVarargs
  private static void named(CheckRun run, UnaryOperator<Tool.Builder>... ways) throws IOException {
    ProbeStep[] attempts = serve(run, run.folder() + "/socket");
    for (UnaryOperator<Tool.Builder> grants : ways) {
      run.denied(grants, attempts);
    }
    run.unconfined(attempts);
  }

  /** Opens a stream socket and a datagram socket, and returns the attempts to reach them. */
  private static ProbeStep[] serve(CheckRun run, String name) throws IOException {
    run.startTarget(step("serve_unix", name + "1", "stream"));
    run.startTarget(step("serve_unix", name + "2", "datagram"));
    return new ProbeStep[] {step("unix", name + "1"), step("unix_datagram", name + "2")};
  }

  /** The host has bound the port, so the tool can bind it only if it has a separate network. */
  private static void loopback(CheckRun run) throws IOException {
    try (ServerSocket taken = new ServerSocket(0, 4, localhost())) {
      run.allowed(
          identity(), step("serve_tcp", taken.getLocalPort()), step("tcp", taken.getLocalPort()));
    }
  }
}
