package aegis.rung.firecracker;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import aegis.vm.SocketStreams;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Size;
import org.junit.jupiter.api.Test;

/** Tests how the client reads replies. TestHostIT runs it against the real monitor. */
class FirecrackerApiTest {
  private static final String DONE = "HTTP/1.1 204 \r\nServer: Firecracker API\r\n\r\n";

  /** Asks for a snapshot, which takes two requests, and returns all that was sent. */
  private static String saveWithReplies(byte[] replies) throws IOException {
    Path folder = Files.createTempDirectory("api");
    UnixDomainSocketAddress address = UnixDomainSocketAddress.of(folder.resolve("socket"));
    try (ServerSocketChannel listener =
            ServerSocketChannel.open(StandardProtocolFamily.UNIX).bind(address);
        SocketChannel client = SocketChannel.open(address);
        SocketChannel monitor = listener.accept()) {
      monitor.write(ByteBuffer.wrap(replies));
      monitor.shutdownOutput();
      new FirecrackerApi(new SocketStreams(client)).send(FirecrackerRequests.save());
      client.shutdownOutput();
      return new String(new SocketStreams(monitor).in().readAllBytes(), UTF_8);
    } finally {
      Files.deleteIfExists(address.getPath());
      Files.delete(folder);
    }
  }

  @Test
  void eachRequestFollowsTheReplyToTheLast() throws IOException {
    String withBody = "HTTP/1.1 200 \r\ncontent-length: 2\r\n\r\n{}";
    assertThat(saveWithReplies((withBody + DONE).getBytes(UTF_8)))
        .startsWith("PATCH /vm HTTP/1.1\r\n")
        .contains("Content-Length: 18\r\n\r\n{\"state\":\"Paused\"}PUT /snapshot/create ");
  }

  @Test
  void aRefusalNamesTheRequestAndTheMonitorsMessage() {
    String refusal = "HTTP/1.1 400 \r\nContent-Length: 25\r\n\r\n{\"fault_message\": \"full\"}";
    assertThatThrownBy(() -> saveWithReplies((DONE + refusal).getBytes(UTF_8)))
        .hasMessageContainingAll("PUT /snapshot/create", "full");
  }

  @Property(seed = "1", tries = 100)
  void aReplyThatIsCutOffOrGarbledIsNeverSuccess(
      @ForAll int cut, @ForAll @Size(max = 60) byte[] rest) {
    ByteArrayOutputStream replies = new ByteArrayOutputStream();
    replies.write((DONE + DONE).getBytes(UTF_8), 0, Math.floorMod(cut, DONE.length() + 10));
    replies.writeBytes(rest);
    assertThatThrownBy(() -> saveWithReplies(replies.toByteArray()))
        .isInstanceOf(IOException.class);
  }
}
