package aegis.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.OnEachRung;
import aegis.e2e.fixture.Result;
import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Each shipped rung passes the conformance kit. */
class ConformIT extends OnEachRung {
  @Test
  void noCheckFails() throws IOException {
    Result result = here.aegis("conform", rung, "--json").run();
    List<JsonNode> checks = result.json().path("checks").valueStream().toList();
    assertThat(checks)
        .filteredOn(check -> check.path("result").asText().equals("failed"))
        .isEmpty();
    assertThat(result.assertStatus(0).json().path("passed").asInt())
        .isGreaterThan(checks.size() / 2);
  }
}
