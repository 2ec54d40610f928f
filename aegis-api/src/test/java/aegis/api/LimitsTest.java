package aegis.api;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class LimitsTest {
  private static final Limits SOME = Limits.unset().withMemory(1024).without(Limit.OUTPUT);
  private static final Limits OTHER = Limits.unset().withMemory(512).withOutput(7).withProcesses(3);

  @Test
  void aFallbackFillsOnlyWhatIsNeitherSetNorLifted() {
    assertThat(SOME.or(OTHER)).hasToString("memory 1KiB, processes 3, output none");
  }

  @Test
  void theTightestOfTwoIsTheSameEitherWayRound() {
    assertThat(SOME.tightest(OTHER)).isEqualTo(OTHER).isEqualTo(OTHER.tightest(SOME));
  }

  @Test
  void aLiftedLimitBoundsNothing() {
    assertThat(SOME.output()).isEmpty();
    assertThat(Limit.all()).filteredOn(SOME::bounds).containsExactly(Limit.MEMORY);
  }

  @Test
  void theLongestTimeStillFitsInNanoseconds() {
    Limits longest = Limits.unset().withTime(Duration.ofSeconds(Long.MAX_VALUE));

    assertThat(longest.time().orElseThrow().toNanos()).isPositive();
  }

  @Test
  void aValueThatIsNotPositiveIsRefused() {
    List<Runnable> settings =
        List.of(
            () -> SOME.withTime(Duration.ZERO),
            () -> SOME.withMemory(-1),
            () -> SOME.withProcesses(0),
            () -> SOME.withCpus(Double.NaN),
            () -> SOME.withOutput(0));

    assertThat(settings)
        .allSatisfy(
            setting -> assertThatThrownBy(setting::run).hasMessageContaining("more than zero"));
  }
}
