package aegis.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.CommandResult;
import aegis.e2e.fixture.Live;
import aegis.e2e.fixture.OnEachRung;
import aegis.e2e.fixture.RunningCommand;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import org.junit.jupiter.api.Test;

/** Ways round a grant or a limit that only a tool on the host's own kernel has. */
class HostKernelIT extends OnEachRung {
  @Test
  void sharedMemoryFromDevZeroDoesNotOutgrowTheLimit() throws IOException {
    Live.program("python3");
    String script =
        """
        import mmap, os
        held = mmap.mmap(os.open("/dev/zero", os.O_RDWR), 256 << 20)
        for start in range(0, len(held), 1 << 20):
            held[start:start + (1 << 20)] = bytes(1 << 20)
            held.madvise(mmap.MADV_DONTNEED, start, 1 << 20)
        print("held")
        """;
    run("--", "python3", "-c", script).run().assertPrinted("held\n");
    CommandResult limited = run("--memory", "64MiB", "--", "python3", "-c", script).run();
    assertThat(limited.stdout()).isEmpty();
    assertThat(limited.stderr()).containsAnyOf("PermissionError", "memory limit");
  }

  @Test
  void aModeChangesByAnyNameForAGrantedFileButNotThroughAnotherProcess() throws IOException {
    Path file = here.write("out/file", "text");
    String script =
        """
        chmod 600 out/file && chmod 640 /dev/fd/3 3<out/file && chmod 660 /proc/self/fd/3/file 3<out
        stat -c %a out/file
        ! chmod 666 "/proc/$0/root$PWD/out/file" 2>/dev/null
        """;
    try (RunningCommand other = here.command("cat").start()) {
      run("--write", "out", "--", "sh", "-c", script, Long.toString(other.process().pid()))
          .run()
          .assertPrinted("660\n");
    }
    assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(file)))
        .isEqualTo("rw-rw----");
  }
}
