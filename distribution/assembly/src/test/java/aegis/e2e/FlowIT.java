package aegis.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.CommandResult;
import aegis.e2e.fixture.Live;
import aegis.e2e.fixture.ManualPages;
import aegis.e2e.fixture.User;
import aegis.e2e.fixture.UserWorkspace;
import java.io.IOException;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** {@code check} and {@code audit}, on the manual's example. */
class FlowIT {
  private UserWorkspace here;
  private String config;

  @BeforeEach
  void writeConfig() throws IOException {
    Live.program("curl");
    here = UserWorkspace.of(User.leastPrivileged()).require("process").withOwnState();
    config = ManualPages.blocks("flow.md", "yaml").get(0);
    here.write("aegis.yaml", config);
    here.write("salaries.csv", "confidential\n");
    here.mkdir("archive");
  }

  @Test
  void checkShowsWhatCanFlowWhereAndWarnsOfASharedPath() throws IOException {
    CommandResult sound = here.aegis("check").succeed();
    assertThat(sound.stdout()).endsWith(ManualPages.blocks("flow.md", "text").get(0));
    assertThat(sound.stderr()).isEmpty();

    here.write("aegis.yaml", config + "  list: {command: [ls], read: [archive]}\n");

    assertThat(here.aegis("check").succeed().stderr())
        .contains("aegis: warning:", "tagged hr can reach tool \"list\"");
  }

  @Test
  void auditShowsACallAndVerifyFindsAForgery() throws IOException {
    here.aegis("call", "payroll").run().assertPrinted("confidential\n");

    assertThat(here.aegis("audit").succeed().stdout())
        .containsPattern(
            "call payroll .*rung=process .*label.secrecy=hr .*outcome=completed .*stdout=13 ")
        .doesNotContain("confidential");
    assertThat(here.aegis("audit", "verify").succeed().stdout()).startsWith("The chain is whole");

    here.shell("sed -i s/exitCode\\\":0/exitCode\\\":1/ \"$AEGIS_STATE\"/audit-*/*.jsonl")
        .succeed();

    here.aegis("audit", "verify")
        .run()
        .assertComplained(1, "00000001.jsonl:", "does not match its hash");
  }
}
