package aegis.api;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.Test;

class RestrictionTest {
  @Test
  void eachStepKeepsTheEarlierOnesAndLeavesTheOriginalAsItWas() {
    Restriction none = Restriction.none();

    Restriction all =
        none.withLease(Duration.ofSeconds(1))
            .withCalls(2)
            .withLimits(Limits.unset().withOutput(3))
            .withOnlyFiles(List.of(Path.of("a")), List.of())
            .withOnlyVariables(Set.of("A"))
            .withCalls(4);

    assertThat(all.lease()).contains(Duration.ofSeconds(1));
    assertThat(all.calls()).contains(4L);
    assertThat(all.limits().output()).contains(3L);
    assertThat(all.readable()).contains(List.of(Path.of("a")));
    assertThat(all.writable()).contains(List.of());
    assertThat(all.variables()).contains(Set.of("A"));
    assertThat(List.of(none.lease(), none.calls(), none.writable(), none.variables()))
        .allMatch(Optional::isEmpty);
  }

  @Test
  void aNegativeLeaseOrBudgetIsRefused() {
    assertThatThrownBy(() -> Restriction.none().withLease(Duration.ofNanos(-1)))
        .hasMessageContaining("cannot be negative");
    assertThatThrownBy(() -> Restriction.none().withCalls(-1))
        .hasMessageContaining("cannot be negative");
  }
}
