package aegis.workspace;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.Collectors;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;

class OutputExcerptTest {
  @Property(seed = "16", tries = 60)
  void shortOutputIsWholeAndLongOutputKeepsBothEnds(@ForAll @IntRange(max = 20_000) int lines) {
    String all = IntStream.range(0, lines).mapToObj(n -> n + "\n").collect(Collectors.joining());
    OutputExcerpt excerpt = new OutputExcerpt();
    excerpt.write(all.getBytes(UTF_8), 0, all.length());

    String kept = new String(excerpt.bytes("Advice"), UTF_8);

    int lost = all.length() - OutputExcerpt.MAX_BYTES;
    assertThat(kept)
        .isEqualTo(
            lost <= 0
                ? all
                : all.substring(0, 8192)
                    + "\n[aegis: "
                    + lost
                    + " bytes are left out here. Advice]\n"
                    + all.substring(8192 + lost));
  }
}
