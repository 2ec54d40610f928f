package aegis.init;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.AlphaChars;
import net.jqwik.api.constraints.Size;
import net.jqwik.api.constraints.StringLength;
import org.junit.jupiter.api.Test;

class NameServiceTest {
  private static final int TYPE_A = 1;
  private static final int TYPE_AAAA = 28;

  private static byte[] query(List<String> labels, int type) {
    ByteBuffer out = ByteBuffer.allocate(512).putInt(0x1234_0100).putInt(1 << 16).putInt(0);
    labels.forEach(label -> out.put((byte) label.length()).put(label.getBytes(US_ASCII)));
    out.put((byte) 0).putInt(type << 16 | 1);
    return Arrays.copyOf(out.array(), out.position());
  }

  @Property(seed = "1")
  void aNameInAnyCaseGetsItsAddress(
      @ForAll @Size(min = 1, max = 3)
          List<@AlphaChars @StringLength(min = 1, max = 63) String> labels,
      @ForAll int address) {
    Map<String, Integer> table = Map.of(String.join(".", labels).toLowerCase(Locale.ROOT), address);
    ByteBuffer reply =
        ByteBuffer.wrap(
            NameService.answer(query(labels, TYPE_A), name -> Optional.ofNullable(table.get(name)))
                .orElseThrow());
    assertThat(reply.getInt(0)).isEqualTo(0x1234_8580);
    assertThat(reply.getInt(reply.limit() - Integer.BYTES)).isEqualTo(address);
  }

  @Test
  void anUnknownNameDoesNotExist() {
    byte[] reply =
        NameService.answer(query(List.of("other"), TYPE_A), name -> Optional.empty()).orElseThrow();
    assertThat(reply[3] & 0xF).isEqualTo(3);
  }

  @Test
  void aQuestionForIpv6GetsNoAnswerAndNoError() {
    byte[] reply =
        NameService.answer(query(List.of("api"), TYPE_AAAA), name -> Optional.of(1)).orElseThrow();
    assertThat(List.of(reply[3] & 0xF, (int) reply[7])).containsOnly(0);
  }

  @Property(seed = "2", tries = 2000)
  void aDamagedQueryIsIgnoredOrGetsAReplyNoLongerThanOneRecordMore(
      @ForAll int place, @ForAll byte value, @ForAll int cut) {
    byte[] whole = query(List.of("api", "example", "com"), TYPE_A);
    whole[Math.floorMod(place, whole.length)] = value;
    byte[] damaged = Arrays.copyOf(whole, Math.floorMod(cut, 2 * whole.length));
    assertThat(NameService.answer(damaged, name -> Optional.of(1)).orElse(new byte[0]))
        .hasSizeLessThanOrEqualTo(damaged.length + 16);
  }
}
