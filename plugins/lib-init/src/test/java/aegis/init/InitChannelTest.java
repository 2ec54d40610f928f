package aegis.init;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import aegis.spi.SandboxSpec;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Size;
import org.junit.jupiter.api.Test;

/** The host stays safe whatever frames a compromised init sends. */
class InitChannelTest {
  private static final Frame READY = Frame.number(FrameType.READY, InitProtocol.VERSION, 0);
  private static final Frame EXIT = Frame.number(FrameType.EXIT, 0, 7);

  private static InitChannel channelAfter(List<Frame> frames) {
    ByteArrayOutputStream sent = new ByteArrayOutputStream();
    frames.forEach(frame -> sent.writeBytes(frame.encoded()));
    InitChannel channel =
        new InitChannel(
            new ByteArrayInputStream(sent.toByteArray()),
            OutputStream.nullOutputStream(),
            Optional::empty,
            SandboxSpec.builder().build());
    channel.listen();
    return channel;
  }

  private static String errorAfter(Frame... frames) {
    Frame last = channelAfter(List.of(frames)).last().join().orElseThrow();
    assertThat(last.type()).isEqualTo(FrameType.ERROR);
    return last.error().reason();
  }

  @Property(seed = "1")
  void outputArrivesWholeHoweverItIsFramed(
      @ForAll @Size(max = 30) List<@Size(min = 1, max = 3000) byte[]> pieces) throws IOException {
    List<Frame> frames = new ArrayList<>(List.of(READY));
    List<ByteArrayOutputStream> expected =
        List.of(new ByteArrayOutputStream(), new ByteArrayOutputStream());
    for (byte[] piece : pieces) {
      frames.add(new Frame(FrameType.DATA, 1 + (piece[0] & 1), piece));
      expected.get(piece[0] & 1).writeBytes(piece);
    }
    frames.add(EXIT);
    InitChannel channel = channelAfter(frames);
    assertThat(channel.stdout().readAllBytes()).isEqualTo(expected.get(0).toByteArray());
    assertThat(channel.stderr().readAllBytes()).isEqualTo(expected.get(1).toByteArray());
    assertThat(channel.last().join().orElseThrow().number()).isEqualTo(7);
  }

  @Property(seed = "2", tries = 1000)
  void anyFramesInAnyOrderEndTheChannelCleanly(@ForAll long seed) {
    Random random = new Random(seed);
    List<FrameType> types = List.of(FrameType.values());
    List<Frame> frames = new ArrayList<>(List.of(READY));
    for (int left = random.nextInt(6); left > 0; left--) {
      byte[] payload = new byte[List.of(0, 4, 4, 18, 40).get(random.nextInt(5))];
      random.nextBytes(payload);
      frames.add(new Frame(types.get(random.nextInt(types.size())), random.nextInt(5), payload));
    }
    InitChannel channel = channelAfter(frames);
    assertThat(channel.last()).isCompleted();
    assertThatThrownBy(() -> channel.stdin().write(0)).isInstanceOf(IOException.class);
  }

  @Test
  void theHostHoldsNoMoreOutputThanItGaveCreditFor() throws IOException {
    List<Frame> frames = new ArrayList<>(List.of(READY));
    frames.addAll(
        Collections.nCopies(64, new Frame(FrameType.DATA, 1, new byte[InitProtocol.MAX_DATA])));
    InitChannel channel = channelAfter(frames);
    assertThat(channel.last().join().orElseThrow().error().reason())
        .contains("more output than it had credit");
    assertThat(channel.stdout().readAllBytes()).hasSize(InitProtocol.WINDOW);
  }

  @Test
  void creditThatWasNeverSpentIsRefused() {
    assertThat(errorAfter(READY, Frame.number(FrameType.CREDIT, 0, 1))).contains("credit");
  }

  /** An init from before there were versions, as in an old snapshot, sends 0. */
  @Test
  void anInitOfAnotherVersionIsNeverReady() {
    assertThat(channelAfter(List.of(READY)).ready().join()).isPresent();
    for (int version : List.of(0, InitProtocol.VERSION + 1, 255)) {
      Frame other = Frame.number(FrameType.READY, version, 0);
      assertThat(channelAfter(List.of(other)).ready().join()).isEmpty();
      assertThat(errorAfter(other)).contains("version " + version + " of the init's protocol");
    }
  }

  @Test
  void framesOutOfTurnAreRefused() {
    assertThat(errorAfter(EXIT)).contains("EXIT out of turn");
    assertThat(errorAfter(READY, READY)).contains("READY out of turn");
  }
}
