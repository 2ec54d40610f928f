package aegis.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.CommandResult;
import aegis.e2e.fixture.Live;
import aegis.e2e.fixture.LongTest;
import aegis.e2e.fixture.OnEachRung;
import aegis.e2e.fixture.Rungs;
import aegis.e2e.fixture.RunningCommand;
import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/** What only a virtual machine can get wrong. */
@Rungs(
    value = {},
    once = "microvm-emulated")
class MicrovmIT extends OnEachRung {
  @Test
  void eachCloneHasFreshRandomnessTheRightTimeAndNoNetworkDevice() throws IOException {
    String script =
        "od -An -N16 -tx8 /dev/urandom; date +%s; tail -n +3 /proc/net/dev | cut -d: -f1";
    Set<String> drawn = new HashSet<>();
    for (int clone = 0; clone < 2; clone++) {
      long before = Instant.now().getEpochSecond();
      List<String> lines =
          run("--", "sh", "-c", script).succeed().stdout().lines().map(String::strip).toList();
      drawn.add(lines.get(0));
      assertThat(Long.valueOf(lines.get(1))).isBetween(before, Instant.now().getEpochSecond());
      assertThat(lines.subList(2, lines.size())).containsExactly("lo");
    }
    assertThat(drawn).hasSize(2);
  }

  @Test
  void aLongLivedToolSeesTheHostsChangesAndItsOwnArriveBeforeItsReply() throws IOException {
    Path question = here.write("box/question", "one\n");
    String script = "while read -r turn; do cat box/question >>box/answers; echo done $turn; done";
    try (RunningCommand tool = run("--write", "box", "--", "sh", "-c", script).start()) {
      StringBuilder answers = new StringBuilder();
      for (String word : List.of("one\n", "two\n", "three\n")) {
        Files.writeString(question, word);
        tool.process().outputWriter().append(word).flush();
        tool.awaitOutput("done " + word);
        assertThat(here.path("box/answers")).hasContent(answers.append(word).toString());
      }
    }
  }

  @Test
  void twoHostsMakeTheFirstSnapshotAtOnceAndASpoiltOneIsMadeAgain() throws IOException {
    here = here.withOwnState();
    CommandResult first =
        shell("run -- echo a >a & run -- echo b >b; wait $! && cat a b").succeed();
    assertThat(first.stdout()).isEqualTo("a\nb\n");
    assertThat(first.stderr()).contains("aegis: booting a guest");
    String spoil =
        "f=$(find \"$AEGIS_STATE\" -path '*/vm-snapshot-*/state') && chmod u+w \"$f\" && dd"
            + " if=/dev/zero of=\"$f\" bs=4096 count=1 conv=notrunc status=none && run -- echo c";
    CommandResult again = shell(spoil).succeed();
    assertThat(again.stdout()).isEqualTo("c\n");
    assertThat(again.stderr()).contains("aegis: booting a guest");
  }

  private JsonNode doctorsReport(String path) throws IOException {
    return here.aegis("doctor", "--json")
        .env("PATH", path)
        .succeed()
        .json()
        .path("rungs")
        .valueStream()
        .filter(report -> report.path("name").asText().equals(rung))
        .findFirst()
        .orElseThrow();
  }

  @Test
  @LongTest
  void doctorCallsAQemuThatBootsButCannotRestoreUnusable() throws IOException {
    here = here.withOwnState();
    // The jail shows the folder lib beside a QEMU's own.
    Path refuse = here.write("qemu/lib/refuse", "");
    here.write(
        "qemu/bin/qemu-system-x86_64",
        """
        #!/bin/sh
        case "$*" in *-incoming*) [ ! -e '%s' ] || { echo no restore today; exit 1; } ;; esac
        exec '%s' "$@"
        """
            .formatted(refuse, Live.program("qemu-system-x86_64")));
    String path = here.path("qemu/bin") + ":" + Live.PATH;
    assertThat(doctorsReport(path).path("reason").asText())
        .contains("cannot be restored", "no restore today");

    Files.delete(refuse);
    assertThat(doctorsReport(path).path("available").asBoolean()).isTrue();

    Files.createFile(refuse);
    assertThat(run("--", "true").env("PATH", path).run().assertStatus(125).stderr())
        .contains("no restore today");
    assertThat(doctorsReport(path).path("fix").asText()).contains("\"snapshot\" to off");
  }

  @Test
  void anotherQemuBootsSavesAndRestores() throws IOException {
    String qemu = System.getProperty("aegis.qemu", "");
    Live.assume(
        !qemu.isEmpty(), "only the QEMU on PATH was run; -Daegis.qemu=PROGRAM adds another");
    here.write("box/note", "from the host\n");
    assertThat(
            run("--option", "qemu=" + qemu, "--read", "box", "--", "cat", "box/note")
                .succeed()
                .stdout())
        .isEqualTo("from the host\n");
  }

  @Test
  void withoutVirtualisationTheKvmRungsRefuseAndNoneStandsIn() throws IOException {
    Live.assume(
        !Pattern.compile("\\b(vmx|svm)\\b")
            .matcher(Files.readString(Path.of("/proc/cpuinfo")))
            .find(),
        "this processor has virtualisation");
    for (String kvm : List.of("microvm", "firecracker")) {
      here.aegis("run", "--rung", kvm, "--", "echo", "ran")
          .run()
          .assertComplained(125, kvm, "neither the vmx nor the svm flag");
    }
  }
}
