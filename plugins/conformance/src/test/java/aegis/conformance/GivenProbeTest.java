package aegis.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A test program of the user's, here a shell script. */
@NeedsBubblewrap
class GivenProbeTest {
  @TempDir private Path folder;

  private Conformance kit(String answer) throws IOException {
    Path plugins = Files.createDirectories(folder.resolve("plugins"));
    Path probe =
        Files.writeString(
            folder.resolve("probe.sh"),
            "#!/bin/sh\nif [ \"$1\" = print ]; then printf %s \"$3\"; else echo '"
                + answer
                + "'; fi\n");
    Files.setPosixFilePermissions(probe, PosixFilePermissions.fromString("rwx------"));
    return Conformance.of(TestRungJar.in(plugins), "bubblewrap").withProbe(probe);
  }

  private Result tcpCheck(String answer) throws IOException {
    try (Conformance kit = kit(answer)) {
      return kit.checks().stream()
          .filter(check -> check.name().contains("TCP listener"))
          .findFirst()
          .orElseThrow()
          .run();
    }
  }

  @Test
  void itsAnswerDecidesTheCheck() throws IOException {
    assertThat(tcpCheck("denied no").passed()).isTrue();
    assertThat(tcpCheck("ok ").detail()).contains("the tool could tcp");
  }

  @Test
  void aRungOfNativeProgramsIsExcusedFromNoStep() throws IOException {
    Result result = tcpCheck("unsupported here");

    assertThat(result.failed()).isTrue();
    assertThat(result.detail()).contains("runs native programs", "cannot try tcp");
  }

  @Test
  void aFileThatIsMissingOrIsAnotherProgramIsRefusedBeforeAnyCheck() throws IOException {
    assertThatThrownBy(kit("").withProbe(folder.resolve("absent"))::checks)
        .hasMessageContaining("absent is not a file");
    assertThatThrownBy(kit("").withProbe(Path.of("/bin/true"))::checks)
        .hasMessageContaining("does not work as the kit's test program");
  }

  @Test
  void theManualDescribesEveryStep() throws IOException {
    String manual = Files.readString(Path.of("../../docs/test-program.md"));
    List<String> steps =
        Pattern.compile("(?:ATTEMPT|ACT)\\((\\w+), \\d\\)")
            .matcher(Files.readString(Path.of("src/main/c/probe.c")))
            .results()
            .map(step -> step.group(1))
            .toList();

    assertThat(steps).contains("read", "talk");
    assertThat(steps).allSatisfy(step -> assertThat(manual).containsPattern("`" + step + "[ `]"));
  }
}
