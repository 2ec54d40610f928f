package aegis.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.CommandResult;
import aegis.e2e.fixture.OnEachRung;
import aegis.e2e.fixture.Rungs;
import java.io.IOException;
import org.junit.jupiter.api.Test;

/** gVisor keeps file locks to itself. The operator is told, and a tool can require them. */
@Rungs(
    value = {},
    once = "gvisor")
class RequireIT extends OnEachRung {
  private static final String NOTE = "locks on granted files do not hold";

  @Test
  void checkAndDoctorSayThatLocksDoNotHold() throws IOException {
    here.mkdir("box");
    configure("tools: {writer: {command: 'true', write: box}}");

    assertThat(here.aegis("check").succeed().stdout()).contains(NOTE);
    assertThat(here.reports())
        .filteredOn(report -> report.path("notes").toString().contains(NOTE))
        .map(report -> report.path("name").asText())
        .contains("gvisor")
        .doesNotContain("process");
  }

  @Test
  void aToolThatRequiresLocksIsRefusedOrMovesToItsNextRung() throws IOException {
    here.require("process");
    CommandResult refused = run("--require", "file-locks", "--", "true").run();
    CommandResult moved =
        run("--rung", "process", "--require", "file-locks", "--json", "true").succeed();

    assertThat(refused.status()).isEqualTo(125);
    assertThat(refused.stderr()).contains("rung \"gvisor\" cannot offer file-locks");
    assertThat(moved.stdout()).contains("isolated-process");
  }
}
