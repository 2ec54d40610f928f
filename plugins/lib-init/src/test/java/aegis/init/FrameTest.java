package aegis.init;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;
import org.junit.jupiter.api.Test;

class FrameTest {
  @Provide
  Arbitrary<Frame> fromAnInit() {
    Arbitrary<Integer> numbers = Arbitraries.integers();
    return Arbitraries.oneOf(
        Combinators.combine(
                Arbitraries.integers().between(1, InitProtocol.MAX_STREAMS - 1),
                Arbitraries.bytes().array(byte[].class).ofMinSize(1).ofMaxSize(3000))
            .as((stream, bytes) -> new Frame(FrameType.DATA, stream, bytes)),
        Arbitraries.integers().between(0, InitProtocol.MAX_STREAMS - 1).map(Frame::end),
        numbers.map(number -> Frame.number(FrameType.CREDIT, 0, number)),
        numbers.map(number -> Frame.number(FrameType.EXIT, 1, number)));
  }

  @Property(seed = "1")
  void aFrameIsReadAsItWasWritten(@ForAll("fromAnInit") Frame frame) throws IOException {
    InputStream in = new ByteArrayInputStream(frame.encoded());
    assertThat(Frame.read(in).orElseThrow()).usingRecursiveComparison().isEqualTo(frame);
    assertThat(Frame.read(in)).isEmpty();
  }

  @Property(seed = "2")
  void aFrameThatIsCutOffIsTheEndOfTheChannel(@ForAll("fromAnInit") Frame frame, @ForAll int cut)
      throws IOException {
    byte[] whole = frame.encoded();
    assertThat(Frame.read(new ByteArrayInputStream(whole, 0, Math.floorMod(cut, whole.length))))
        .isEmpty();
  }

  @Property(seed = "3", tries = 3000)
  void anyHeaderIsRefusedUnreadOrGivesABoundedFrame(
      @ForAll @IntRange(max = 16) int type, @ForAll byte stream, @ForAll int length)
      throws IOException {
    ByteBuffer bytes =
        ByteBuffer.allocate(2 * InitProtocol.MAX_DATA).order(ByteOrder.LITTLE_ENDIAN);
    bytes.put((byte) type).put(stream).putShort((short) 0).putInt(length);
    InputStream in = new ByteArrayInputStream(bytes.array());
    try {
      assertThat(Frame.read(in).orElseThrow().payload())
          .hasSize(length)
          .hasSizeLessThanOrEqualTo(InitProtocol.MAX_DATA);
    } catch (ProtocolException refused) {
      assertThat(in.available()).isEqualTo(bytes.capacity() - InitProtocol.HEADER_SIZE);
    }
  }

  @Property(seed = "4")
  void aSandboxsTextCannotSteerATerminal(@ForAll @Size(max = 200) byte[] text) {
    assertThat(Frame.error(InitError.OTHER, 0, text).error().reason())
        .doesNotContainPattern("\\p{Cc}");
  }

  @Property(seed = "5")
  void anErrorKeepsItsCodeAndErrno(@ForAll InitError code, @ForAll @IntRange(max = 255) int errno)
      throws IOException {
    byte[] sent = Frame.error(code, errno, new byte[0]).encoded();
    InitException error = Frame.read(new ByteArrayInputStream(sent)).orElseThrow().error();
    assertThat(error.error()).isEqualTo(code);
    assertThat(error.errno()).isEqualTo(errno);
  }

  @Test
  void anUnknownErrorCodeIsReadAsOther() {
    assertThat(new Frame(FrameType.ERROR, 0, new byte[] {-1}).error().error())
        .isEqualTo(InitError.OTHER);
  }

  @Test
  void aSandboxCannotSendWhatOnlyTheHostSends() {
    byte[] launch = Frame.strings(FrameType.LAUNCH, List.of("", "sh")).encoded();
    assertThatThrownBy(() -> Frame.read(new ByteArrayInputStream(launch)))
        .isInstanceOf(ProtocolException.class);
  }

  @Test
  void aWordCannotBeSplitByANul() {
    assertThatThrownBy(() -> Frame.strings(FrameType.SETUP, List.of("a\0may-write")))
        .isInstanceOf(IllegalArgumentException.class);
  }
}
