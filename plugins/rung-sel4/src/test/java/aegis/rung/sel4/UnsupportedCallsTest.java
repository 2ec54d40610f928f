package aegis.rung.sel4;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class UnsupportedCallsTest {
  private static final int SOCKET = 198;

  private final List<String> told = new ArrayList<>();
  private final UnsupportedCalls calls = new UnsupportedCalls("./tool", told::add);

  @ParameterizedTest
  @CsvSource({
    "59, 0, pipes",
    "220, 0x1200011, child processes",
    "220, 0x3d0f00, threads",
    "221, 0, starting another program",
    "131, 2, signal handlers"
  })
  void whatAProgramCannotDoWithoutIsToldAtOnceAndOnlyOnce(int call, long argument, String name) {
    calls.record(call, argument);
    assertThat(told).singleElement().asString().contains("./tool", name, UnsupportedCalls.FIX);
    calls.record(call, argument);
    calls.explainFailure();
    assertThat(told).hasSize(1);
  }

  @Test
  void anyOtherCallIsToldOnlyAfterAFailure() {
    calls.record(SOCKET, 1);
    calls.record(43, 0);
    assertThat(told).isEmpty();
    calls.explainFailure();
    assertThat(told).singleElement().asString().contains("sockets; aarch64 system call 43");
  }

  @Test
  void aFailureWithNoRefusedCallIsNotBlamedOnTheRung() {
    calls.explainFailure();
    assertThat(told).isEmpty();
  }

  @Test
  void theMessageStaysShortWhateverTheToolCalls() {
    for (int call = 1000; call < 100_000; call++) {
      calls.record(call, 0);
    }
    calls.explainFailure();
    assertThat(told).singleElement().asString().hasSizeLessThan(500);
  }
}
