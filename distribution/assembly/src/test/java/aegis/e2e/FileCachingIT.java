package aegis.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.Live;
import aegis.e2e.fixture.OnEachRung;
import aegis.e2e.fixture.Rungs;
import aegis.e2e.fixture.RunningCommand;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import org.junit.jupiter.api.Test;

/** What makes files fast under a sandbox's own kernel hides no change, from a tool or from git. */
@Rungs(
    value = {},
    once = {"gvisor", "microvm-emulated"})
class FileCachingIT extends OnEachRung {
  @Test
  void aRunningToolSeesAnOpenFileGrowALinkChangeAndAFileAppear() throws IOException {
    Path log = here.write("box/log", "");
    Path link = here.path("box/link");
    String script =
        """
        cd box && exec 3<log && echo ready
        while read -r turn; do read -r line <&3; read -r found <link; echo $line $found new*; done
        """;
    try (RunningCommand tool = run("--read", "box", "--", "sh", "-c", script).start()) {
      tool.awaitOutput("ready");
      for (int turn = 0; turn < 3; turn++) {
        Files.writeString(log, "line" + turn + "\n", StandardOpenOption.APPEND);
        // Most file systems give the new link the old one's inode.
        Files.deleteIfExists(link);
        Files.createSymbolicLink(link, Path.of("new" + turn));
        Files.deleteIfExists(here.path("box/new" + (turn - 1)));
        here.write("box/new" + turn, "file" + turn + "\n");
        tool.process().outputWriter().append('\n').flush();
        tool.awaitOutput("line%d file%<d new%<d\n".formatted(turn));
      }
    }
  }

  /** diff-files lists each file that git would have to read again. */
  @Test
  void gitTrustsTheHostsIndexAndStillFindsAnEdit() throws IOException {
    Live.program("git");
    String listed =
        shell(
                """
                git init -q repo && cd repo && echo one >same && echo one >edited
                touch -d 2020-01-01 same edited && git add . && echo two >edited
                run --read . -- git diff-files --name-only
                """)
            .succeed()
            .stdout();
    assertThat(listed).isEqualTo("edited\n");
  }
}
