package aegis.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.CommandResult;
import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * When a program needs what seL4 lacks, the operator is told what that is, and the agent is not.
 */
class Sel4LimitationsIT extends OnSel4 {
  private static final String FIX = "Run it on a rung that has Linux";

  @ParameterizedTest(name = "{0}")
  @CsvSource({
    "pipe, pipes",
    "fork, child processes",
    "thread, threads",
    "exec, starting another program",
    "handler, signal handlers",
    "socket, sockets",
    "mapping, writable shared mappings"
  })
  void whatIsLackingIsNamedOutsideTheToolsStreams(String facility, String name) throws IOException {
    CommandResult result = run("--json", "--", sample(), "need", facility).run().assertStatus(1);
    assertThat(result.stderr()).contains("rung \"sel4\"", name, FIX).hasLineCount(1);
    JsonNode outcome = result.json();
    assertThat(outcome.required("stdout").asText()).isEmpty();
    assertThat(outcome.required("stderr").asText()).isEmpty();
  }

  @Test
  void aShellsPipelineIsExplained() throws IOException {
    assertThat(run("--", busybox(), "sh", "-c", "echo a | cat").run().stderr())
        .contains("asked for pipes", FIX);
  }

  @Test
  void aGoProgramIsNotToldToUseGcc() throws IOException {
    CommandResult result = run("--", goProgram()).run();
    result.assertComplained(126, "is a Go program", "threads", "sel4", FIX);
    assertThat(result.stderr()).doesNotContain("gcc");
  }

  @Test
  void aProgramThatDoesWithoutACallOrFailsByItselfIsNotReported() throws IOException {
    here.write("file", "text");
    assertThat(run("--read", "file", "--", busybox(), "ls", "-l", "file").succeed().stderr())
        .isEmpty();
    assertThat(run("--", busybox(), "grep", "a").input("b").run().assertStatus(1).stderr())
        .isEmpty();
  }
}
