package aegis.workspace.channel;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.ProtocolException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

/**
 * The step server shares its sandbox with the tool, so the host must survive anything that it
 * sends.
 */
@SuppressWarnings("EnumOrdinal")
class StepChannelTest {
  private static byte[] frame(int type, int stream, int id, byte[] payload) {
    return StepChannel.buffer(12 + payload.length)
        .putShort((short) type)
        .putShort((short) stream)
        .putInt(id)
        .putInt(payload.length)
        .put(payload)
        .array();
  }

  private static StepChannel channelOf(List<byte[]> frames) {
    ByteArrayOutputStream all = new ByteArrayOutputStream();
    frames.forEach(all::writeBytes);
    return new StepChannel(
        new ByteArrayInputStream(all.toByteArray()), OutputStream.nullOutputStream());
  }

  @Test
  void theServerNumbersTheFramesAsTheHostDoes() throws IOException {
    String names = Stream.of(StepFrame.values()).map(Enum::name).collect(Collectors.joining(", "));

    assertThat(Files.readString(Path.of("src/main/c/step-server/server.h")))
        .contains("enum frame_type { " + names + " };")
        .contains(
            "MAX_SLOTS = %d, MAX_DATA = %d, MAX_START = %d, WINDOW = %d, TERMINAL = %d, JOINED = %d"
                .formatted(
                    StepFrame.MAX_SLOTS,
                    StepFrame.MAX_DATA,
                    StepFrame.MAX_START,
                    StepFrame.WINDOW,
                    StepFrame.TERMINAL,
                    StepFrame.JOINED));
  }

  @Test
  void outputBeyondTheWindowIsRefused() throws IOException {
    byte[] data = frame(StepFrame.DATA.ordinal(), 1, 1, new byte[60]);
    StepChannel channel = channelOf(List.of(data, data));
    ChannelSlot slot = channel.newSlot(100, Long.MAX_VALUE, () -> {});

    assertThatThrownBy(channel::listen).isInstanceOf(ProtocolException.class);
    channel.close(false);
    assertThat(slot.stdout().readAllBytes()).hasSize(60);
  }

  @Test
  void outputIsKeptUpToItsLimitWhichIsReportedOnce() throws IOException {
    byte[] data = frame(StepFrame.DATA.ordinal(), 1, 1, new byte[30]);
    StepChannel channel =
        channelOf(
            List.of(
                data,
                data,
                data,
                frame(StepFrame.EXITED.ordinal(), 0, 1, new byte[] {7, 0, 0, 0})));
    AtomicInteger overflows = new AtomicInteger();
    ChannelSlot slot = channel.newSlot(100, 40, overflows::incrementAndGet);

    channel.listen();

    assertThat(overflows).hasValue(1);
    assertThat(slot.stdout().readAllBytes()).hasSize(40);
    assertThat(slot.ended().join()).contains(new ChannelSlot.Ending(StepFrame.EXITED, 7));
  }

  @Property(seed = "16", tries = 1000)
  void anyFramesAreHandledOrRefusedAndEveryStepEnds(@ForAll long seed) throws IOException {
    Random random = new Random(seed);
    List<byte[]> frames = new ArrayList<>();
    for (int count = random.nextInt(12); count > 0; count--) {
      byte[] payload = new byte[random.nextBoolean() ? 4 : random.nextInt(40)];
      if (random.nextBoolean()) {
        random.nextBytes(payload);
      }
      int type = random.nextBoolean() ? StepFrame.DATA.ordinal() : random.nextInt(16);
      frames.add(
          random.nextInt(30) == 0
              ? payload
              : frame(
                  type, random.nextInt(20) == 0 ? 3 : 1, random.nextInt(20) == 0 ? 2 : 1, payload));
    }
    StepChannel channel = channelOf(frames);
    ChannelSlot slot = channel.newSlot(64, Long.MAX_VALUE, () -> {});

    Throwable failure = catchThrowable(channel::listen);
    channel.close(false);

    assertThat(failure == null || failure instanceof ProtocolException).as("%s", failure).isTrue();
    assertThat(slot.ended()).isDone();
    assertThat(slot.stdout().readAllBytes().length).isLessThanOrEqualTo(64);
  }
}
