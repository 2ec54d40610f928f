package aegis.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.CommandResult;
import aegis.e2e.fixture.Live;
import aegis.e2e.fixture.LongTest;
import aegis.e2e.fixture.ShippedExample;
import aegis.e2e.fixture.User;
import aegis.e2e.fixture.UserWorkspace;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The WebAssembly example, built from the tarball, and the kit on a program that is not native. */
@LongTest
class WasmExampleIT {
  private static ShippedExample example;

  private UserWorkspace here;

  @BeforeAll
  static void buildAndInstall() throws IOException {
    Live.program("clang");
    Live.program("wasm-ld");
    Live.require(Files.exists(Path.of("/usr/lib/wasm32-wasi")), "wasi-libc is not installed");
    example = ShippedExample.copyOf("wasm-example");
    example.maven("verify").succeed();
    example.install("aegis-rung-wasm");
  }

  @BeforeEach
  void copyTheProbeWithNoRunBit() throws IOException {
    here = example.workspace(User.leastPrivileged());
    Path probe = Files.copy(example.folder().resolve("target/probe.wasm"), here.path("probe.wasm"));
    Files.setPosixFilePermissions(probe, PosixFilePermissions.fromString("rw-r--r--"));
  }

  private CommandResult run(String... command) throws IOException {
    return here.aegis("run", "--rung", "wasm", "--").with(command).input("input").run();
  }

  @Test
  void itsOwnBuildRunsTheKit() {
    assertThat(example.folder().resolve("target/failsafe-reports/aegis.wasm.WasmIT.txt"))
        .content()
        .containsPattern("Tests run: [1-9]\\d+, Failures: 0, Errors: 0");
  }

  @Test
  void aModuleRunsWithNoRunBit() throws IOException {
    run("probe.wasm", "cat").assertPrinted("input");
  }

  @Test
  void whatIsNoModuleIsRefusedWithTheCause() throws IOException {
    here.write("notes.txt", "not a module\n");

    run("notes.txt").assertComplained(126, "notes.txt is not a WebAssembly module");
    here.write("library.wasm", "\0asm\1\0\0\0");
    run("library.wasm").assertComplained(126, "no _start function");
    run("cat").assertComplained(125, "runs wasm programs, and cat is a native one");
  }

  @Test
  void conformSkipsWhatTheRungOrItsProgramsLack() throws IOException {
    String report =
        here.aegis(
                "conform", "wasm", "--probe", "probe.wasm", "--only", "network", "--only", "files")
            .succeed()
            .stdout();

    assertThat(report)
        .contains("passed   files: an ungranted file cannot be read")
        .contains("the rung's wasm programs have no way to try tcp")
        .contains("the rung does not offer loopback here");
  }

  @Test
  void conformSaysWhatIsWrongWithItsProbe() throws IOException {
    here.write("notes.txt", "not a module\n");

    here.aegis("conform", "wasm").run().assertComplained(1, "runs wasm programs", "--probe FILE");
    here.aegis("conform", "wasm", "--probe", "notes.txt")
        .run()
        .assertComplained(1, "notes.txt does not work as the kit's test program");
  }
}
