package aegis.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A tool has its own memory and the supervisor's calls, and nothing else. */
class Sel4ConfinementIT extends OnSel4 {
  @Test
  void theKitPasses() throws IOException {
    ConformIT.assertPassed(here.aegis("conform", "sel4", "--json").run());
  }

  @Test
  void aToolMayTouchItsOwnMemory() throws IOException {
    run("--", sample(), "load", "0x1001000000").run().assertPrinted("done\n");
    run("--", sample(), "store", "0x1001000000").run().assertPrinted("done\n");
  }

  /** The addresses are those of QEMU's board, aegis.system and SystemImage.java. */
  @ParameterizedTest(name = "{0}")
  @CsvSource({
    "the UART, store, 0x09000000",
    "the channel's device, store, 0x0a000000",
    "the supervisor's view of that device, load, 0x10000000",
    "the supervisor's queues, store, 0x20000000",
    "the physical address of those, load, 0xc0000000",
    "the supervisor's code, load, 0x7d00000000",
    "the kernel, load, 0x8060000000"
  })
  void aToolThatTouchesAnythingElseIsStopped(String what, String verb, String address)
      throws IOException {
    JsonNode outcome = run("--json", "--", sample(), verb, address).run().assertStatus(139).json();
    assertThat(outcome.path("signal").asInt()).as(what).isEqualTo(11);
    assertThat(outcome.path("stdout").asText()).isEmpty();
  }

  @Test
  void theKernelsOwnCallsLetAToolSayNothingToTheHost() throws IOException {
    String sendWithoutBlocking = "-6";
    run("--", sample(), "sel4", sendWithoutBlocking).run().assertPrinted("done\n");
  }

  @Test
  void aCrashIsASignal() throws IOException {
    run("--", sample(), "abort").run().assertStatus(128 + 6);
    run("--", sample(), "trap").run().assertStatus(128 + 5);
  }

  @Test
  void cloneSocketExecveAndTheSupervisorsOwnRequestsAreEnosys() throws IOException {
    assertThat(
            run("--", sample(), "call", "172", "220", "198", "221", "1003", "1004")
                .succeed()
                .stdout())
        .isEqualTo("ok ENOSYS ENOSYS ENOSYS ENOSYS ENOSYS done\n");
  }

  @Test
  void eachLimitEndsTheTool() throws IOException {
    run("--memory", "64MiB", "--", sample(), "use", "48").run().assertPrinted("done\n");
    assertLimit("memory", "64MiB", sample(), "use", "64");
    assertLimit("time", "1s", sample(), "spin");
    assertLimit("output", "64KiB", busybox(), "yes");
  }

  @Test
  void aToolThatIsEndedChangesNoFile() throws IOException {
    here.write("out/log", "before\n");
    String script = "echo after > out/log; echo written; while :; do :; done";
    JsonNode outcome =
        run("--json", "--write", "out", "--time", "5s", "--", busybox(), "sh", "-c", script)
            .run()
            .assertStatus(124)
            .json();
    assertThat(outcome.path("stdout").asText()).isEqualTo("written\n");
    assertThat(here.path("out/log")).hasContent("before");
  }

  private void assertLimit(String limit, String value, String... command) throws IOException {
    JsonNode outcome =
        run("--json", "--" + limit, value, "--").with(command).run().assertStatus(124).json();
    assertThat(outcome.path("limit").asText()).isEqualTo(limit);
  }
}
