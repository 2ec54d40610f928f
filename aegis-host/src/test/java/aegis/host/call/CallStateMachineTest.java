package aegis.host.call;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.host.outcome.Verdict;
import java.util.EnumSet;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class CallStateMachineTest {
  private final CallStateMachine state = new CallStateMachine();

  @ParameterizedTest
  @EnumSource(names = {"QUEUED", "PREPARING", "RUNNING"})
  void aKillIsValidInEachStateAndTheFirstCauseWins(CallState last) {
    EnumSet.range(CallState.QUEUED, last).forEach(state::moveTo);
    assertThat(state.hasReached(last)).isTrue();
    Verdict first = Verdict.severed("first");

    assertThat(state.end(first)).isTrue();

    assertThat(state.end(Verdict.severed("second"))).isFalse();
    assertThat(state.moveTo(CallState.PREPARING)).isFalse();
    assertThat(state.moveTo(CallState.RUNNING)).isFalse();
    assertThat(state.verdict()).isSameAs(first);
  }

  @Test
  void aCallIsDoneOnceAndOnlyWithAVerdict() {
    assertThat(state.moveTo(CallState.DONE)).isFalse();
    state.end(Verdict.refused("no"));

    assertThat(state.moveTo(CallState.DONE)).isTrue();
    assertThat(state.moveTo(CallState.DONE)).isFalse();
  }
}
