package aegis.e2e.network;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.NewerJava;
import aegis.e2e.fixture.OnEachRung;
import aegis.e2e.fixture.Rungs;
import aegis.e2e.fixture.RunningCommand;
import aegis.e2e.fixture.TestCommand;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.security.MessageDigest;
import java.util.HexFormat;
import java.util.Random;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Replies so large that the kernel carries the most of them, past the host's own code. */
@Rungs(
    value = {"process"},
    once = "gvisor",
    onceInAll = "container")
class LargeReplyIT extends OnEachRung {
  private static final byte[] REPLY = new byte[(24 << 20) + 1];

  static {
    new Random(1).nextBytes(REPLY);
  }

  @AutoClose private ServerSocket listener;

  @BeforeEach
  void listen() throws IOException {
    listener = new ServerSocket(0, 4, InetAddress.getByAddress(new byte[] {127, 0, 0, 1}));
    listener.setSoTimeout(120_000);
  }

  /** In the script, {@code get} prints one reply. */
  private TestCommand fetching(String script) throws IOException {
    int port = listener.getLocalPort();
    String get = "get() { cat </dev/tcp/127.0.0.1/" + port + "; }; ";
    return run("--network", "127.0.0.1:" + port, "--", "bash", "-c", get + script);
  }

  private void twoArriveWhole(TestCommand aegis) throws Exception {
    try (RunningCommand tool = aegis.start()) {
      try (Socket first = listener.accept();
          Socket second = listener.accept()) {
        for (int sent = 0, part = 100_003; sent < REPLY.length; sent += part) {
          first.getOutputStream().write(REPLY, sent, Math.min(part, REPLY.length - sent));
          second.getOutputStream().write(REPLY, sent, Math.min(part, REPLY.length - sent));
        }
      }
      String sum = HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(REPLY));
      tool.await().assertPrinted((sum + "  -\n").repeat(2));
    }
  }

  @Test
  void twoAtOnceArriveWholeAndAreAudited() throws Exception {
    here = here.withOwnState();
    twoArriveWhole(fetching("get | sha256sum & get | sha256sum; wait"));
    assertThat(here.aegis("audit", "--json").succeed().stdout().lines())
        .filteredOn(record -> record.contains("\"received\":" + REPLY.length))
        .hasSize(2);
  }

  @Test
  void aNewerJavaWarnsOfNothing() throws Exception {
    twoArriveWhole(
        fetching("get | sha256sum & get | sha256sum; wait").env("JAVA_HOME", NewerJava.home()));
  }

  @Test
  void theEndOfTheCallClosesOneThatIsWaitingForMore() throws Exception {
    String script = "head -c %d >/dev/null < <(get); echo read".formatted(REPLY.length);
    try (RunningCommand tool = fetching(script).start();
        Socket server = listener.accept()) {
      server.getOutputStream().write(REPLY);
      tool.await().assertPrinted("read\n");
      assertThat(server.getInputStream().read()).isEqualTo(-1);
    }
  }
}
