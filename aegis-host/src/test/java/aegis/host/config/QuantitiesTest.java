package aegis.host.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import aegis.api.Limit;
import aegis.api.Limits;
import java.time.Duration;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Chars;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.LongRange;
import net.jqwik.api.constraints.StringLength;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class QuantitiesTest {
  private static Limit limit(String name) {
    return Limit.all().stream().filter(limit -> limit.name().equals(name)).findAny().orElseThrow();
  }

  @ParameterizedTest
  @CsvSource({
    "memory, 512M, 512MiB",
    "memory, 512m, 512MiB",
    "memory, 512Mi, 512MiB",
    "memory, 512 MB, 500000KiB",
    "memory, 1.5 GiB, 1536MiB",
    "memory, 4194304, 4MiB",
    "memory, None, none",
    "output, 1, 1B",
    "output, 2 kb, 2000B",
    "output, unlimited, none",
    "time, 500ms, 0.5s",
    "time, 1m30s, 90s",
    "time, 1 h 30 min, 5400s",
    "time, .5S, 0.5s",
    "time, 2 minutes, 120s",
    "processes, 064, 64",
    "cpus, 0.5, 0.5",
    "cpus, 250m, 0.25",
    "cpus, 5E-01, 0.5",
    "processes, 64.0, 64",
    "output, 1.024e3, 1KiB",
    "cpus, 2, 2"
  })
  void aQuantityIsReadAsMeant(String name, String written, String meant) {
    assertThat(Quantities.parse(limit(name), written).describe(limit(name))).isEqualTo(meant);
  }

  @ParameterizedTest
  @CsvSource({
    "memory, 512",
    "memory, -1",
    "memory, 0",
    "memory, '1,024M'",
    "memory, 1G 2M",
    "memory, 50%",
    "memory, 99999999999T",
    "output, ''",
    "output, 1e99",
    "output, 1.000",
    "output, 1_000",
    "time, 30",
    "time, 0s",
    "time, 1:30",
    "time, 1m30",
    "time, '1,5s'",
    "time, 1 month",
    "time, 1 000s",
    "processes, 1.5",
    "processes, 1k",
    "processes, 5000000",
    "cpus, 0.001",
    "cpus, NaN"
  })
  void anAmbiguousOrSenselessQuantityIsRefused(String name, String written) {
    assertThatThrownBy(() -> Quantities.parse(limit(name), written))
        .isInstanceOf(ConfigException.class)
        .hasMessageStartingWith("\"" + written + "\" cannot be the " + name + " limit. Give ");
  }

  @Property(seed = "1")
  void aLimitAsAegisPrintsItIsReadBackTheSame(
      @ForAll @LongRange(min = 4 << 20, max = 1L << 60) long amount,
      @ForAll @IntRange(min = 10, max = 4_000_000) int count) {
    Limits limits =
        Limits.unset()
            .withTime(Duration.ofNanos(amount))
            .withMemory(amount)
            .withOutput(amount)
            .withProcesses(count)
            .withCpus(count / 1000.0);

    Limits read =
        Limit.all().stream()
            .map(limit -> Quantities.parse(limit, limits.describe(limit)))
            .reduce(Limits.unset(), Limits::or);

    assertThat(read).isEqualTo(limits);
  }

  @Property(seed = "1", tries = 2000)
  void anyTextIsABoundOrIsRefused(
      @ForAll
          @Chars({'0', '1', '9', '.', ',', '-', ' ', 'm', 's', 'i', 'B', 'T', 'd'})
          @StringLength(max = 7)
          String text) {
    for (Limit limit : Limit.all()) {
      try {
        assertThat(Quantities.parse(limit, text).bounds(limit)).isTrue();
      } catch (ConfigException refused) {
        assertThat(refused).hasMessageContaining("cannot be the " + limit + " limit");
      }
    }
  }
}
