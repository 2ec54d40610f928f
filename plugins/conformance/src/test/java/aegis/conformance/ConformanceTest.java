package aegis.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import aegis.host.config.ConfigException;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ConformanceTest {
  @TempDir private Path plugins;

  private Conformance kit(String rung) {
    return Conformance.of(TestRungJar.in(plugins), rung);
  }

  @Test
  void aMissingRungIsRefusedWithTheNearestName() {
    assertThatThrownBy(kit("bubblewarp")::checks)
        .isInstanceOf(ConfigException.class)
        .hasMessageStartingWith(
            "rung \"bubblewarp\" is not installed. Did you mean \"bubblewrap\"?");
  }

  @Test
  void anUnusableRungIsRefusedWithCauseAndFix() {
    assertThatThrownBy(kit("bubblewrap").withOption("program", plugins + "/absent")::checks)
        .isInstanceOf(ConfigException.class)
        .hasMessageContainingAll("is not usable", "absent was not found", "install bubblewrap");
  }

  @Test
  void aMisspeltOptionIsRefused() {
    assertThatThrownBy(kit("bubblewrap").withOption("progam", "bwrap")::checks)
        .isInstanceOf(ConfigException.class)
        .hasMessageContaining("Did you mean \"program\"?");
  }

  @Test
  @NeedsBubblewrap
  void aCheckThatNeedsALackingFeatureIsSkippedAndItsRefusalIsChecked() {
    try (Conformance kit = kit("bubblewrap")) {
      Map<String, Check> checks =
          kit.checks().stream().collect(Collectors.toMap(Check::name, check -> check));

      Result skipped = checks.get("no process starts beyond the process limit").run();

      assertThat(skipped.skipped()).isTrue();
      assertThat(skipped.detail()).contains("process-limit");
      assertThat(checks.get("a process limit is refused").run().passed()).isTrue();
      assertThat(checks).doesNotContainKey("a file grant is refused");
    }
  }

  @Test
  @NeedsBubblewrap
  void settingsComeBeforeTheChecksAndChecksBeforeClosing() {
    Conformance kit = kit("bubblewrap");
    assertThatThrownBy(() -> kit.withCalls(0)).isInstanceOf(IllegalArgumentException.class);
    Check check = kit.checks().get(0);
    assertThatThrownBy(() -> kit.withCalls(9)).hasMessageContaining("before checks()");

    kit.close();

    assertThatThrownBy(kit::checks).hasMessageContaining("closed");
    assertThat(check.run().failed()).isTrue();
  }
}
