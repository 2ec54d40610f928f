package aegis.host.call;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.Arrays;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class BoundedPipeTest {
  @Property(seed = "1", tries = 100)
  void bytesComeOutInOrderHoweverWritesAndReadsInterleave(@ForAll Random random)
      throws IOException {
    BoundedPipe pipe = new BoundedPipe();
    ByteArrayOutputStream written = new ByteArrayOutputStream();
    ByteArrayOutputStream read = new ByteArrayOutputStream();

    for (int step = 0; step < 100; step++) {
      byte[] chunk = new byte[random.nextInt(1 + 10 * step)];
      random.nextBytes(chunk);
      pipe.write(chunk);
      written.write(chunk);
      read.write(pipe.reader().readNBytes(random.nextInt(1 + pipe.reader().available())));
    }
    pipe.finish(true);
    pipe.reader().transferTo(read);

    assertThat(Arrays.mismatch(read.toByteArray(), written.toByteArray())).isEqualTo(-1);
  }
}
