package aegis.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.Live;
import aegis.e2e.fixture.OnEachRung;
import aegis.e2e.fixture.Rungs;
import java.io.IOException;
import org.junit.jupiter.api.Test;

/** The container rung over its other runtime. */
@Rungs("container")
class CrunIT extends OnEachRung {
  @Test
  void itPassesTheKit() throws IOException {
    Live.program("crun");
    ConformIT.assertPassed(here.aegis("conform", rung, "--json", "--option", "runtime=crun").run());
  }

  @Test
  void aRuntimeThatIsMissingIsNamedAndNoOtherStandsIn() throws IOException {
    run("--option", "runtime=absent", "--write", ".", "--", "touch", "ran")
        .run()
        .assertComplained(125, "\"container\"", "absent");
    assertThat(here.path("ran")).doesNotExist();
  }
}
