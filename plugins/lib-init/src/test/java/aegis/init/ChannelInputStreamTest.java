package aegis.init;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import aegis.spi.NonBlockingOutput;
import java.io.ByteArrayOutputStream;
import java.util.Arrays;
import java.util.Random;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class ChannelInputStreamTest {
  /** Accepts a given share of the offers. */
  private static final class Target extends ByteArrayOutputStream implements NonBlockingOutput {
    private final Random random;
    private final double share;

    Target(long seed, double share) {
      random = new Random(seed);
      this.share = share;
    }

    @Override
    public boolean offer(byte[] bytes, int offset, int length) {
      boolean accepts = random.nextDouble() < share;
      if (accepts) {
        write(bytes, offset, length);
      }
      return accepts;
    }
  }

  @Property(seed = "1", tries = 30)
  void outputKeepsItsOrderAndEarnsItsCreditWhicheverOffersAreRefused(@ForAll long seed)
      throws Exception {
    Random random = new Random(seed);
    byte[] sent = new byte[3 * InitProtocol.WINDOW];
    random.nextBytes(sent);
    Semaphore credit = new Semaphore(InitProtocol.WINDOW);
    ChannelInputStream stream = new ChannelInputStream(1, frame -> credit.release(frame.number()));
    Target target = new Target(seed, random.nextInt(5) / 4.0);
    FutureTask<Long> copy = new FutureTask<>(() -> stream.transferTo(target));
    new Thread(copy).start();

    // As on the channel, each frame overwrites the array of the last.
    byte[] buffer = new byte[InitProtocol.MAX_DATA];
    for (int done = 0; done < sent.length; ) {
      int length = Math.min(sent.length - done, 1 + random.nextInt(1 << random.nextInt(17)));
      assertThat(credit.tryAcquire(length, 60, SECONDS)).isTrue();
      System.arraycopy(sent, done, buffer, 0, length);
      stream.offer(new Frame(FrameType.DATA, 1, buffer, 0, length));
      done += length;
    }
    stream.end();

    assertThat(copy.get(60, SECONDS)).isEqualTo(sent.length);
    assertThat(Arrays.mismatch(target.toByteArray(), sent)).isEqualTo(-1);
    assertThat(credit.availablePermits()).isLessThanOrEqualTo(InitProtocol.WINDOW);
  }
}
