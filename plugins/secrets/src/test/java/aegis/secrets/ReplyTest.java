package aegis.secrets;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ReplyTest extends SecretFixture {
  private static final String CHUNKED = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n";

  private Line asked() throws Exception {
    Line line = secure(API);
    line.tool().send(get(API, bearer()));
    line.server().head();
    return line;
  }

  private static String chunk(String text) {
    return Integer.toHexString(text.length()) + "\r\n" + text + "\r\n";
  }

  @Test
  void anEchoIsMaskedInTheStatusTheHeadersAndTheBody() throws Exception {
    String reply = "HTTP/1.1 401 Bad %1$s\r\nX-Seen: %1$s\r\nContent-Length: %2$d\r\n\r\n<%1$s>";
    Line line = asked();
    line.server().send(reply.formatted(VALUE, VALUE.length() + 2));

    assertThat(line.tool().until(">")).isEqualTo(reply.formatted(STARS, VALUE.length() + 2));
  }

  @Test
  void anEchoIsMaskedAcrossChunksAndInTrailers() throws Exception {
    Line line = asked();
    line.server().send(CHUNKED);
    for (char c : ("<" + VALUE + ">").toCharArray()) {
      line.server().send(chunk(String.valueOf(c)));
    }
    line.server().send("0\r\nX-Seen: " + VALUE + "\r\n\r\n");

    line.tool().head();
    assertThat(line.tool().chunks()).isEqualTo("<" + STARS + ">");
    assertThat(line.tool().head()).isEqualTo("X-Seen: " + STARS + "\r\n\r\n");
  }

  @Test
  void anEscapedEchoIsMaskedInHeadersAcrossChunksAndInTrailers() throws Exception {
    String escaped = VALUE.replace("/", "\\/").replace("+", "%2b").replace("-", "&#x2D;");
    String stars = "*".repeat(escaped.length());
    Line line = asked();
    line.server().send(CHUNKED.replace("OK", "OK\r\nLocation: /?key=" + escaped));
    for (char c : ("<" + escaped + ">").toCharArray()) {
      line.server().send(chunk(String.valueOf(c)));
    }
    line.server().send("0\r\nX-Seen: " + escaped + "\r\n\r\n");

    assertThat(line.tool().head()).contains("Location: /?key=" + stars + "\r\n");
    assertThat(line.tool().chunks()).isEqualTo("<" + stars + ">");
    assertThat(line.tool().head()).isEqualTo("X-Seen: " + stars + "\r\n\r\n");
  }

  @Test
  void aReplyThatIsCompressedUnaskedIsUnpackedAndMasked() throws Exception {
    ByteArrayOutputStream packed = new ByteArrayOutputStream();
    try (OutputStream out = new GZIPOutputStream(packed)) {
      out.write(("key " + VALUE).getBytes(UTF_8));
    }
    Line line = asked();
    line.server()
        .send(
            "HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\nContent-Length: "
                + packed.size()
                + "\r\n\r\n"
                + packed.toString(ISO_8859_1));

    assertThat(line.tool().head()).doesNotContain("gzip");
    assertThat(line.tool().chunks()).isEqualTo("key " + STARS);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "HTTP/1.1 200 OK\r\nContent-Encoding: br",
        "HTTP/1.1 200 OK\r\nContent-Encoding: snappy",
        "HTTP/1.1 101 Switching Protocols\r\nUpgrade: other",
        "not HTTP"
      })
  void aReplyThatCannotBeSearchedIsWithheld(String head) throws Exception {
    Line line = asked();
    line.server().send(head + "\r\n\r\nhidden");

    assertThat(line.tool().rest()).startsWith("HTTP/1.1 502").doesNotContain("hidden");
  }

  @Test
  void eachEventArrivesBeforeTheNextIsSent() throws Exception {
    Line line = asked();
    line.server().send(CHUNKED);
    line.tool().head();

    for (String event : List.of("data: s\n\n", "data: " + VALUE + "\n\n", "data: [DONE]\n\n")) {
      line.server().send(chunk(event));
      assertThat(line.tool().until("\n\n")).endsWith(event.replace(VALUE, STARS));
    }
  }

  @Test
  void oneConnectionServesManyRequestsAndAHeadHasNoBody() throws Exception {
    Line line = secure(API);
    line.tool().send(get(API).replace("GET", "HEAD") + get(API));
    line.server().head();
    line.server().head();
    String headOnly = "HTTP/1.1 200 OK\r\nContent-Length: 500\r\n\r\n";
    line.server().send(headOnly + OK);

    assertThat(line.tool().until("ok")).isEqualTo(headOnly + OK);
  }

  @Test
  void aBodyThatEndsWithItsConnectionArrivesWhole() throws Exception {
    Line line = asked();
    line.server().send("HTTP/1.0 200 OK\r\n\r\nkey=" + VALUE).socket().close();

    assertThat(line.tool().rest()).isEqualTo("HTTP/1.0 200 OK\r\n\r\nkey=" + STARS);
  }

  @Test
  void aBodyThatIsCutShortDoesNotSeemWhole() throws Exception {
    Line line = asked();
    line.server().send(CHUNKED + chunk("half")).socket().close();

    assertThatThrownBy(line.tool()::rest).isInstanceOf(IOException.class);
  }
}
