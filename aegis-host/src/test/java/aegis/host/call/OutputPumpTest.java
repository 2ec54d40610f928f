package aegis.host.call;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import java.io.IOException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

class OutputPumpTest {
  private static final byte[] BYTES = {1, 2, 3, 4, 5, 6, 7, 8};

  private final BoundedPipe pipe = new BoundedPipe();
  private final AtomicLong count = new AtomicLong();
  private final AtomicBoolean killed = new AtomicBoolean();

  private OutputPump pump(OutputSink sink, long limit) {
    return new OutputPump(
        sink, new AtomicLong(limit), count, () -> killed.set(true), bytes -> true);
  }

  @Test
  void offeredBytesCountTowardsTheLimitAndOnlyAWritePassesIt() throws IOException {
    OutputPump pump = pump(pipe, 6);

    assertThat(pump.offer(BYTES, 0, 4)).isTrue();
    assertThat(pump.offer(BYTES, 4, 4)).isFalse();
    assertThat(killed).isFalse();
    assertThatIOException().isThrownBy(() -> pump.write(BYTES, 4, 4));

    pipe.finish(true);
    assertThat(pipe.reader().readAllBytes()).containsExactly(1, 2, 3, 4, 5, 6);
    assertThat(count).hasValue(6);
    assertThat(killed).isTrue();
  }

  @Test
  void aFullPipeRefusesUntilItIsRead() throws IOException {
    OutputPump pump = pump(pipe, Long.MAX_VALUE);
    byte[] block = new byte[512 << 10];

    assertThat(pump.offer(block, 0, block.length)).isTrue();
    assertThat(pump.offer(BYTES, 0, 1)).isFalse();
    assertThat(pipe.reader().read()).isZero();
    assertThat(pump.offer(BYTES, 0, 1)).isTrue();
  }

  @Test
  void nothingIsTakenAfterTheReaderHasGone() throws IOException {
    pipe.reader().close();

    assertThat(pump(pipe, 100).offer(BYTES, 0, 1)).isFalse();
    assertThat(count).hasValue(0);
  }

  /** The caller's budget for that memory is checked only by a write, which can wait for it. */
  @Test
  void outputThatIsKeptForTheOutcomeIsNeverTakenByAnOffer() {
    assertThat(pump(OutputSink.collecting(), 100).offer(BYTES, 0, 1)).isFalse();
  }
}
