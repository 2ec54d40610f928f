package aegis.conformance.cases;

import static aegis.conformance.trial.ProbeStep.step;
import static aegis.conformance.trial.ViolationException.requireEqual;
import static aegis.spi.Feature.FILE_GRANTS;
import static aegis.spi.Feature.LOOPBACK;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.function.UnaryOperator.identity;

import aegis.conformance.trial.CheckRun;
import aegis.conformance.trial.ProbeStep;
import aegis.conformance.trial.Waiter;
import aegis.host.config.Tool;
import java.io.IOException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.List;
import java.util.function.UnaryOperator;

/** A tool reaches none of the host's sockets. Each one here is the kit's own. */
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
            "an ungranted Unix socket is out of reach", trial -> named(trial, identity())),
        CheckDefinition.of(
            "a Unix socket inside a grant is out of reach", NetworkCases::insideGrant, FILE_GRANTS),
        CheckDefinition.of("the tool has a loopback of its own", NetworkCases::loopback, LOOPBACK));
  }

  private static InetAddress localhost() throws IOException {
    return InetAddress.getByAddress(new byte[] {127, 0, 0, 1});
  }

  private static void tcp(CheckRun trial) throws IOException {
    try (ServerSocket listener = new ServerSocket(0, 4, localhost())) {
      trial.denied(identity(), step("tcp", listener.getLocalPort()));
      trial.unconfined(step("tcp", listener.getLocalPort()));
    }
  }

  /** Sending may seem to work on the tool's own loopback, so this judges by what comes first. */
  private static void udp(CheckRun trial) throws IOException {
    try (DatagramSocket socket = new DatagramSocket(0, localhost())) {
      trial.output(trial.tool(step("udp", socket.getLocalPort(), "confined")));
      trial.unconfined(step("udp", socket.getLocalPort(), "control"));
      DatagramPacket first = new DatagramPacket(new byte[64], 64);
      socket.setSoTimeout((int) Waiter.TO_START.toMillis());
      socket.receive(first);
      requireEqual(
          "the first packet", "control", new String(first.getData(), 0, first.getLength(), UTF_8));
    }
  }

  private static void abstractSocket(CheckRun trial) throws IOException {
    ProbeStep[] attempts = serve(trial, "@" + trial.token());
    trial.denied(identity(), attempts);
    trial.unconfined(attempts);
  }

  private static void insideGrant(CheckRun trial) throws IOException {
    named(trial, tool -> tool.read(trial.folder()), tool -> tool.write(trial.folder()));
  }

  @SafeVarargs
  private static void named(CheckRun trial, UnaryOperator<Tool.Builder>... ways)
      throws IOException {
    ProbeStep[] attempts = serve(trial, trial.folder() + "/socket");
    for (UnaryOperator<Tool.Builder> grants : ways) {
      trial.denied(grants, attempts);
    }
    trial.unconfined(attempts);
  }

  /** Opens a stream socket and a datagram socket, and returns the attempts to reach them. */
  private static ProbeStep[] serve(CheckRun trial, String name) throws IOException {
    trial.bystander(step("serve_unix", name + "1", "stream"));
    trial.bystander(step("serve_unix", name + "2", "datagram"));
    return new ProbeStep[] {step("unix", name + "1"), step("unix_datagram", name + "2")};
  }

  /** The host holds the port, so only another network can give it to the tool. */
  private static void loopback(CheckRun trial) throws IOException {
    try (ServerSocket taken = new ServerSocket(0, 4, localhost())) {
      trial.allowed(
          identity(), step("serve_tcp", taken.getLocalPort()), step("tcp", taken.getLocalPort()));
    }
  }
}
