package aegis.secrets;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;

/** However a server cuts a message into frames, the tool gets all of it but the secret. */
class FramedMaskingTest {
  private static final String MESSAGE = "key=" + SecretFixture.VALUE + "&more";
  private static final String MASKED = "key=" + SecretFixture.STARS + "&more";
  private static final SecretEncodings ENCODINGS = SecretEncodings.of(List.of(SecretFixture.VALUE));

  private static byte[] masked(String frames) throws IOException {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    new WebSocketMasker(new ByteArrayInputStream(frames.getBytes(ISO_8859_1)), out, ENCODINGS)
        .run();
    return out.toByteArray();
  }

  @Property(seed = "3", tries = 100)
  void aWebSocketMessageKeepsItsTypeAndItsEnd(@ForAll @IntRange(min = 1, max = 40) int size)
      throws IOException {
    StringBuilder frames = new StringBuilder();
    String message = MESSAGE.repeat(3);
    for (int at = 0; at < message.length(); at += size) {
      String piece = message.substring(at, Math.min(at + size, message.length()));
      frames
          .append((char) ((at == 0 ? 1 : 0) | (at + size >= message.length() ? 0x80 : 0)))
          .append((char) piece.length())
          .append(piece);
    }

    StringBuilder text = new StringBuilder();
    for (ByteBuffer out = ByteBuffer.wrap(masked(frames.toString())); out.hasRemaining(); ) {
      int first = out.get() & 0xff;
      byte[] payload = new byte[out.get()];
      out.get(payload);
      assertThat(first).isEqualTo((text.isEmpty() ? 1 : 0) | (out.hasRemaining() ? 0 : 0x80));
      text.append(new String(payload, ISO_8859_1));
    }
    assertThat(text).hasToString(MASKED.repeat(3));
  }

  @Property(seed = "4", tries = 100)
  void aGrpcMessageIsPassedOnWholeAtItsEnd(@ForAll @IntRange(min = 1, max = 40) int size)
      throws IOException {
    String prefix = "\0\0\0\0" + (char) MESSAGE.length();
    byte[] bytes = (prefix + MESSAGE + "\0\0\0\0\0" + prefix + MESSAGE).getBytes(ISO_8859_1);
    Http2Body body = new Http2Body(ENCODINGS, true);

    ByteArrayOutputStream out = new ByteArrayOutputStream();
    for (int at = 0; at < bytes.length; at += size) {
      out.writeBytes(
          body.next(Arrays.copyOfRange(bytes, at, Math.min(at + size, bytes.length)), false));
    }

    assertThat(out.toString(ISO_8859_1))
        .isEqualTo(prefix + MASKED + "\0\0\0\0\0" + prefix + MASKED);
  }

  @Test
  void whatIsCompressedIsNotPassedOn() {
    assertThatThrownBy(() -> masked((char) 0xc1 + "\1x")).isInstanceOf(ProtocolException.class);
    assertThatThrownBy(() -> new Http2Body(ENCODINGS, true).next(new byte[] {1, 0, 0, 0, 0}, false))
        .isInstanceOf(ProtocolException.class);
  }
}
