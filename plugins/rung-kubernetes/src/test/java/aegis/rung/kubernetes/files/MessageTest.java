package aegis.rung.kubernetes.files;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.stream.Collectors;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;
import org.junit.jupiter.api.Test;

class MessageTest {
  @Property(seed = "1")
  void aMessageIsReadOnlyOnceItIsWhole(@ForAll Message.Kind kind, @ForAll byte[] payload)
      throws IOException {
    ByteBuffer whole =
        new Message(kind, payload)
            .writeTo(ByteBuffer.allocate(Message.HEADER_SIZE + payload.length))
            .flip();

    assertThat(Message.readFrom(whole.slice(0, whole.limit() - 1))).isEmpty();
    Message read = Message.readFrom(whole).orElseThrow();
    assertThat(read.kind()).isEqualTo(kind);
    assertThat(read.payload()).isEqualTo(payload);
  }

  @Property(seed = "2")
  void anEntryHasANormalPathAndNoSpecialBitOrIsRefused(
      @ForAll @Size(16) byte[] numbers,
      @ForAll @Size(max = 8) List<@IntRange(max = 5) Integer> parts) {
    List<String> pieces = List.of("/", "/a", "/..", "/.", "\0", "\u00ff");
    byte[] names =
        (parts.stream().map(pieces::get).collect(Collectors.joining()) + "\0").getBytes(ISO_8859_1);
    byte[] payload =
        ByteBuffer.allocate(numbers.length + names.length).put(numbers).put(names).array();
    try {
      FileEntry entry = FileEntry.of(new Message(Message.Kind.REGULAR, payload), "");
      assertThat(entry.path().toString()).matches("/|(/a)+");
      assertThat(entry.mode()).isBetween(0, 0777);
    } catch (ProtocolException refused) {
      assertThat(new String(names, ISO_8859_1)).doesNotMatch("(/a)+\0");
    }
  }

  @Test
  void aLengthPastTheLimitIsRefusedBeforeItsBytesArrive() {
    ByteBuffer header =
        Message.of(Message.Kind.CONTENT)
            .writeTo(ByteBuffer.allocate(8))
            .putInt(4, Message.MAX_PAYLOAD + 1)
            .flip();

    assertThatThrownBy(() -> Message.readFrom(header)).isInstanceOf(ProtocolException.class);
  }
}
