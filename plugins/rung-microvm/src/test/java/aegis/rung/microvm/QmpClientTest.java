package aegis.rung.microvm;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import aegis.vm.SocketStreams;
import com.fasterxml.jackson.jr.ob.JSON;
import java.io.IOException;
import java.net.ProtocolException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Runs the client against a socket that sends scripted replies. */
class QmpClientTest {
  private static final String GREETING =
      """
      {"QMP": {"version": {"qemu": {"micro": 0, "minor": 0, "major": 1}}, "capabilities": []}}
      """;
  private static final String DONE = "{\"return\": {}}\r\n";
  private static final String VERSION =
      """
      {"return": {"qemu": {"micro": 2, "minor": 0, "major": 10}, "package": "Debian \u00e9"}}
      """;

  private interface Commands {
    void run(QmpClient client) throws IOException;
  }

  private static List<Object> exchange(String replies, Commands commands) throws Exception {
    return exchange(replies, Integer.MAX_VALUE, commands);
  }

  /** Sends the replies in writes of the given size, and returns the client's parsed requests. */
  private static List<Object> exchange(String replies, int writeSize, Commands commands)
      throws Exception {
    byte[] script = (GREETING + DONE + replies).getBytes(UTF_8);
    Path folder = Files.createTempDirectory("qmp");
    UnixDomainSocketAddress address = UnixDomainSocketAddress.of(folder.resolve("socket"));
    try (ServerSocketChannel listener =
            ServerSocketChannel.open(StandardProtocolFamily.UNIX).bind(address);
        SocketChannel client = SocketChannel.open(address);
        SocketChannel server = listener.accept()) {
      FutureTask<byte[]> requests = new FutureTask<>(() -> serve(server, script, writeSize));
      new Thread(requests).start();
      commands.run(new QmpClient(new SocketStreams(client)));
      client.shutdownOutput();
      List<Object> parsed = new ArrayList<>();
      for (String line : new String(requests.get(), UTF_8).lines().toList()) {
        parsed.add(JSON.std.anyFrom(line));
      }
      return parsed;
    } finally {
      Files.deleteIfExists(address.getPath());
      Files.delete(folder);
    }
  }

  private static byte[] serve(SocketChannel server, byte[] script, int writeSize)
      throws IOException {
    for (int sent = 0; sent < script.length; ) {
      sent +=
          server.write(ByteBuffer.wrap(script, sent, Math.min(writeSize, script.length - sent)));
    }
    server.shutdownOutput();
    return new SocketStreams(server).in().readAllBytes();
  }

  private static void assertMajorVersionIsTen(QmpClient client) throws IOException {
    assertThat(client.majorVersion()).isEqualTo(10);
  }

  @Property(seed = "1", tries = 50)
  void aMigrationSendsItsCommandsInOrderWithAnyPathIntact(@ForAll String name) throws Exception {
    String path = "/\"\\\n" + name;
    assertThat(exchange(DONE + DONE, client -> client.migrate(path)))
        .containsExactly(
            Map.of("execute", "qmp_capabilities", "arguments", Map.of()),
            Map.of(
                "execute",
                "migrate-set-parameters",
                "arguments",
                Map.of("max-bandwidth", 1L << 40)),
            Map.of("execute", "migrate", "arguments", Map.of("uri", "unix:" + path)));
  }

  @Property(seed = "1", tries = 30)
  void aReplyMayArriveInPieces(@ForAll @IntRange(min = 1, max = 40) int writeSize)
      throws Exception {
    exchange(VERSION, writeSize, QmpClientTest::assertMajorVersionIsTen);
  }

  @Test
  void eventsAreSkippedWhateverTheyContain() throws Exception {
    String events =
        """
        {"timestamp": {"seconds": 1, "microseconds": 2}, "event": "STOP"}
        {"event": "OTHER", "data": {"error": "none", "return": {"qemu": {"major": 3}}}}
        """;
    exchange(events + VERSION, QmpClientTest::assertMajorVersionIsTen);
  }

  @Test
  void theOrderOfFieldsAndTheSpacingDoNotMatter() throws Exception {
    String reply =
        """
        { "id" : 1, "return" : { "other" : { "major" : 3 }, "qemu" : { "major" : 10 } } }
        """;
    exchange(reply, QmpClientTest::assertMajorVersionIsTen);
  }

  @Test
  void anErrorNamesTheCommandAndQemusReason() {
    String error =
        """
        {"id": 1, "error": {"class": "GenericError", "desc": "No space left"}}
        """;
    assertThatThrownBy(() -> exchange(DONE + error, client -> client.migrate("/state")))
        .isExactlyInstanceOf(IOException.class)
        .hasMessageContainingAll("QEMU refused migrate:", "No space left");
  }

  @Test
  void onlyTheStatusFieldEndsTheWaitForAMigration() throws Exception {
    String replies =
        """
        {"return": {}}
        {"return": {"status": "active", "vfio": {"status": "completed"}, "note": "failed"}}
        {"event": "MIGRATION", "data": {"status": "completed"}}
        {"return": {"status": "device"}}
        {"return": {"status": "completed"}}
        """;
    assertThat(exchange(replies, QmpClient::awaitMigration))
        .filteredOn(Map.of("execute", "query-migrate", "arguments", Map.of())::equals)
        .hasSize(4);
  }

  @ParameterizedTest
  @ValueSource(strings = {"failed", "cancelled"})
  void aMigrationThatEndsEarlyIsReportedWithItsReason(String status) {
    String reply =
        "{\"return\": {\"status\": \"" + status + "\", \"error-desc\": \"Broken pipe\"}}\n";
    assertThatThrownBy(() -> exchange(reply, QmpClient::awaitMigration))
        .hasMessageContainingAll("did not save the machine", status, "Broken pipe");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "null",
        "[]",
        "not JSON",
        "{\"return\": {",
        "{\"return\": 10}",
        "{\"return\": {}}",
        "{\"return\": {\"qemu\": {\"major\": \"10\"}}}"
      })
  void aMalformedReplyIsAnErrorEvenIfAValidOneFollows(String reply) {
    assertThatThrownBy(() -> exchange(reply + "\n" + VERSION, QmpClient::majorVersion))
        .isInstanceOf(IOException.class)
        .isNotInstanceOf(ProtocolException.class);
  }

  /** The caller takes this exception to mean that QEMU has exited. */
  @Property(seed = "1", tries = 30)
  void aReplyThatIsCutOffIsAProtocolException(@ForAll int cut) {
    String start = VERSION.substring(0, Math.floorMod(cut, VERSION.length()));
    assertThatThrownBy(() -> exchange(start, QmpClient::majorVersion))
        .isInstanceOf(ProtocolException.class);
  }
}
