package aegis.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.CommandResult;
import aegis.e2e.fixture.Live;
import aegis.e2e.fixture.OnEachRung;
import aegis.e2e.fixture.Rungs;
import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Each shipped rung passes the conformance kit. */
@Rungs(
    value = {"process", "process-landlock", "container", "gvisor"},
    once = "microvm-emulated")
public class ConformIT extends OnEachRung {
  @Test
  void noCheckFails() throws IOException {
    assertPassed(here.aegis("conform", rung, "--json").run());
  }

  /**
   * Asserts that the crowd ran, and that a check was skipped only for want of a feature, an image
   * or a spare processor, or outside CI of a program.
   */
  static void assertPassed(CommandResult result) throws IOException {
    assertThat(assertNoneFailed(result))
        .anyMatch(check -> check.path("name").asText().contains("16 threads"));
  }

  /** The same for a part of the kit. Returns the checks that passed, which are most. */
  public static List<JsonNode> assertNoneFailed(CommandResult result) throws IOException {
    assertThat(result.stdout()).as("%s", result).startsWith("{");
    List<JsonNode> checks = result.json().path("checks").valueStream().toList();
    String excuses =
        "the rung does not offer.*|no image was named.*|.*the machine is so busy.*"
            + (Live.REQUIRED ? "" : "|.* is not installed in the system's folders");
    assertThat(checks)
        .filteredOn(check -> !check.path("result").asText().equals("passed"))
        .allSatisfy(
            check -> assertThat(check.path("detail").asText()).as("%s", check).matches(excuses));
    List<JsonNode> passed =
        checks.stream().filter(check -> check.path("result").asText().equals("passed")).toList();
    for (JsonNode check : checks) {
      if (!passed.contains(check)) {
        Live.recordNotRun("a check of the kit: " + check.path("detail").asText());
      }
    }
    assertThat(passed).hasSizeGreaterThan(checks.size() / 2);
    result.assertStatus(0);
    return passed;
  }
}
