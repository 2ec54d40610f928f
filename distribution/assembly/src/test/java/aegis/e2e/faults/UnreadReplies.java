package aegis.e2e.faults;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** Clients ask for more than their sockets can hold, and never read it. */
final class UnreadReplies implements Fault {
  private static final int CLIENTS = 3;

  private final FaultRound round;
  private final List<HttpConnection> connections = new ArrayList<>();

  UnreadReplies(FaultRound round) {
    this.round = round;
  }

  @Override
  public void inject() throws Exception {
    // Stateless clients share their conversation with half of the traffic.
    McpClient client = McpClient.stateless(round.testbed.host);
    for (int i = 0; i < CLIENTS; i++) {
      HttpConnection connection = round.testbed.host.connect();
      connections.add(connection);
      client.send(
          connection,
          TestCall.of(new TestTool(TestTool.Kind.WARM, TestRung.PROCESS), TestCall.Mode.FLOOD));
    }
    round.testbed.waiter.await("a large reply has begun to arrive", this::hasLargeReply);
    round.outlastDeadlines();
  }

  private boolean hasLargeReply() throws IOException {
    for (HttpConnection connection : connections) {
      if (connection.unread() > 16 << 10) {
        return true;
      }
    }
    return false;
  }

  @Override
  public void lift() throws IOException {
    for (HttpConnection connection : connections) {
      connection.close();
    }
  }

  @Override
  public String toString() {
    return CLIENTS + " clients do not read";
  }
}
