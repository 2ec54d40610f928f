package aegis.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import aegis.e2e.fixture.CommandResult;
import aegis.e2e.fixture.Live;
import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Unmodified programs do on seL4 what they do on Linux. */
class Sel4ProgramsIT extends OnSel4 {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "sort|-k2n",
        "awk|{ s[$2 % 7] += $2 / 3 } END { for (i = 0; i < 7; i++) printf \"%.3f\\n\", s[i] }",
        "sed|s/\\([0-9]\\)\\1/<&>/g",
        "gzip|-c",
        "sha256sum"
      })
  void busyboxPrintsWhatItDoesOnLinux(String line) throws IOException {
    String[] words = line.split("\\|", -1);
    String text =
        new Random(1)
            .ints(20_000, 0, 1_000_000)
            .mapToObj(n -> Integer.toString(n, 36) + " " + n + "\n")
            .collect(Collectors.joining());
    CommandResult linux =
        here.command(Live.program("busybox").toString()).with(words).input(text).succeed();
    assertThat(run("--", busybox()).with(words).input(text).succeed().bytes())
        .isNotEmpty()
        .isEqualTo(linux.bytes());
  }

  @Test
  void sixteenMebibytesOfAnyBytesGoInAndComeOut() throws IOException {
    byte[] bytes = new byte[16 << 20];
    new Random(1).nextBytes(bytes);
    assertThat(run("--", busybox(), "cat").input(bytes).succeed().bytes()).isEqualTo(bytes);
  }

  @Test
  void aProgramGetsArgumentsVariablesTheTimeAndFreshRandomBytes() throws IOException {
    List<String> first = world(sample());
    assertThat(first).startsWith("[two words][][é]", "hello");
    assertThat(Long.parseLong(first.get(2)))
        .isCloseTo(Instant.now().getEpochSecond(), within(120L));
    assertThat(world(sample(CROSS_COMPILER, "-static-pie")))
        .startsWith("[two words][][é]", "hello")
        .doesNotContain(first.get(3));
  }

  private List<String> world(String program) throws IOException {
    CommandResult result =
        run("--env", "GREETING=hello", "--", program, "world", "two words", "", "é").run();
    assertThat(result.assertStatus(7).stderr()).isEqualTo("to stderr");
    return result.stdout().lines().toList();
  }

  @Test
  void aCallIsServedWhateverTheRegisterThatSel4LooksAtHolds() throws IOException {
    run("--", sample(), "x7").run().assertPrinted("x7 done\n");
  }

  @Test
  void aFileIsEditedInPlace() throws IOException {
    here.write("notes/today", "a cat\n");
    run("--write", "notes", "--", busybox(), "sed", "-i", "s/cat/dog/", "notes/today")
        .run()
        .assertPrinted("");
    assertThat(here.path("notes/today")).hasContent("a dog");
    assertThat(here.path("notes").toFile().list()).containsExactly("today");
  }

  @Test
  void locksGiveTheResultsThatTheyGiveOnLinux() throws IOException {
    here.write("data/file", "some bytes");
    String linux = here.command(sample("gcc", "-static"), "locks", "data/file").succeed().stdout();
    assertThat(linux).contains("set ok", "set EAGAIN", "flock ok", "flock EAGAIN", "get ok 1");
    run("--write", "data", "--", sample(), "locks", "data/file").run().assertPrinted(linux);
  }

  @Test
  void aWaitForALockEndsAtTheTimeLimit() throws IOException {
    here.write("file", "");
    run("--read", "file", "--time", "2s", "--", sample(), "deadlock", "file")
        .run()
        .assertStatus(124);
  }

  @Test
  void aProgramHasTheGroupAndSessionThatItHasOnTheProcessRung() throws IOException {
    String linux =
        here.aegis("run", "--rung", "process", "--", sample("gcc", "-static"), "identity")
            .succeed()
            .stdout();
    assertThat(linux).startsWith("leads 1 1 1");
    run("--", sample(), "identity").run().assertPrinted(linux);
  }

  @Test
  void oneWordMovesAToolWithACommandForEachMachine() throws IOException {
    String command =
        "{x86_64: [%s, wc, -w], aarch64: [%s, wc, -w]}"
            .formatted(Live.program("busybox"), busybox());
    for (String rung : List.of("process", "sel4")) {
      here.write("aegis.yaml", "tools: {count: {rung: %s, command: %s}}".formatted(rung, command));
      JsonNode outcome = here.aegis("call", "count", "--json").input("a b c").succeed().json();
      assertThat(outcome.path("stdout").asText()).isEqualTo("3\n");
      assertThat(outcome.path("provenance").asText()).isEqualTo("isolated-" + rung);
    }
  }

  @Test
  void aProgramThatDoesNotFitIsToldHowToBeBuilt() throws IOException {
    run("--", sample(CROSS_COMPILER, "-pie"))
        .run()
        .assertComplained(125, "not a statically linked", CROSS_COMPILER + " -static");
    run("--", sample("gcc", "-static"))
        .run()
        .assertComplained(125, "x86_64", CROSS_COMPILER + " -static");
  }

  @Test
  void aToolThatNeedsTheNetworkIsRefusedWhenTheConfigIsRead() throws IOException {
    here.write(
        "aegis.yaml",
        "tools:\n  get:\n    rung: sel4\n    command: [%s]\n    network: [\"localhost:9\"]\n"
            .formatted(sample()));
    assertThat(here.aegis("check").run().assertStatus(1).stderr())
        .contains("aegis.yaml:5", "sel4", "network");
  }
}
