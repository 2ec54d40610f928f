package aegis.secrets;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpObject;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.OutputStream;
import java.util.concurrent.FutureTask;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;

/** What a tool or a server sends cannot make a connection hold more than its limits. */
class MemoryLimitsTest extends SecretFixture {
  private static final String MANY_FIELDS = "a:\r\n".repeat(1001) + "b:";

  @Test
  void aRequestWithTooManyFieldsIsRefusedWithTheLimit() throws Exception {
    Line line = plain("localhost");
    line.tool().send(get("localhost", MANY_FIELDS));

    assertThat(line.tool().rest()).startsWith("HTTP/1.1 431").contains("1,000 fields");
  }

  @Test
  void aReplyWithTooManyFieldsIsRefusedWithTheLimit() throws Exception {
    Line line = plain("localhost");
    line.tool().send(get("localhost"));
    line.server().head();
    line.server().send("HTTP/1.1 200 OK\r\n" + MANY_FIELDS + "\r\n\r\n");

    assertThat(line.tool().rest()).startsWith("HTTP/1.1 502").contains("1,000 fields");
  }

  @Test
  void aLongMethodIsRefusedWithTheLimit() throws Exception {
    Line line = plain("localhost");
    line.tool().send(get("localhost").replace("GET", "G".repeat(65)));

    assertThat(line.tool().rest()).startsWith("HTTP/1.1 501").contains("64 characters");
  }

  @Test
  void placeholdersCannotInflateARequest() throws Exception {
    value = "k".repeat(8192);
    openNetwork();
    Line line = plain("localhost");
    line.tool().send(get("localhost", "X-Keys: " + placeholder.repeat(17)));

    assertThat(line.tool().rest()).startsWith("HTTP/1.1 431").contains("128 KiB");
  }

  @Test
  void aRequestWaitsWhileTooManyAreUnanswered() throws Exception {
    PendingReplies turns = new PendingReplies();
    for (int i = 0; i < PendingReplies.MAX_UNANSWERED; i++) {
      assertThat(turns.awaitRoom()).isTrue();
      turns.asked();
    }
    FutureTask<Boolean> next = new FutureTask<>(turns::awaitRoom);
    Thread thread = new Thread(next);
    thread.start();
    while (thread.isAlive() && thread.getState() != Thread.State.WAITING) {
      Thread.sleep(1);
    }
    assertThat(next).isNotDone();

    turns.answered();
    assertThat(next.get()).isTrue();
  }

  @Test
  void morePipelinedRequestsThanTheLimitAreAllAnswered() throws Exception {
    int count = PendingReplies.MAX_UNANSWERED + 20;
    Line line = plain("localhost");
    line.tool().send(get("localhost").repeat(count));

    for (int i = 0; i < count; i++) {
      line.server().head();
      line.server().send(OK);
      assertThat(line.tool().until("ok")).isEqualTo(OK);
    }
  }

  @Test
  void aCompressedReplyIsUnpackedOnlyAsFastAsItIsRead() throws Exception {
    int size = 16 << 20;
    ByteArrayOutputStream reply = new ByteArrayOutputStream();
    reply.write("HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\n\r\n".getBytes(ISO_8859_1));
    try (OutputStream out = new GZIPOutputStream(reply)) {
      out.write(new byte[size]);
    }
    ReplyDecompressor server =
        new ReplyDecompressor(
            HttpPeer.server(
                new StreamSocket(
                    new ByteArrayInputStream(reply.toByteArray()),
                    OutputStream.nullOutputStream())));

    long total = 0;
    for (HttpObject part = server.read(); part != null; part = server.read()) {
      total += part instanceof HttpContent body ? body.content().readableBytes() : 0;
      assertThat(server.queuedBytes()).isLessThan(300 << 10);
    }
    assertThat(total).isEqualTo(size);
  }
}
