package aegis.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;

import aegis.e2e.fixture.Live;
import aegis.e2e.fixture.OnEachRung;
import aegis.e2e.fixture.Rungs;
import aegis.e2e.fixture.RunningCommand;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import org.junit.jupiter.api.Test;

/** {@code aegis run} as a part of a pipeline. */
@Rungs(value = "process", onceInAll = "gvisor")
class StreamsIT extends OnEachRung {
  @Test
  void aGibibyteStreamsThroughASmallHeap() throws IOException {
    shell(
            "stream() { yes 0123456789abcdefgh | head -c 1G; true; }; stream | run -- cat | cmp -"
                + " <(stream)")
        .env("AEGIS_JAVA_OPTS", "-Xmx64m")
        .run()
        .assertPrinted("");
  }

  @Test
  void aStdinThatNobodyClosesDoesNotHoldTheExit() throws IOException {
    try (RunningCommand started = run("--", "true").start()) {
      started.await().assertPrinted("");
    }
  }

  @Test
  void theTwoSidesCanTakeTurns() throws IOException {
    try (RunningCommand started = run("--", "cat").start()) {
      try (OutputStream stdin = started.process().getOutputStream()) {
        for (String word : List.of("one", "two")) {
          stdin.write(word.getBytes(UTF_8));
          stdin.flush();
          started.awaitOutput(word);
        }
      }
      started.await().assertPrinted("onetwo");
    }
  }

  @Test
  void aReaderThatStopsEarlyBreaksTheToolsPipe() throws IOException {
    shell("run -- yes | head -1; echo ${PIPESTATUS[0]}").run().assertPrinted("y\n141\n");
  }

  @Test
  void aToolNeedNotReadItsInput() throws IOException {
    shell("run -- echo done </dev/zero").run().assertPrinted("done\n");
  }

  @Test
  void aClosedOrWriteOnlyStdinIsEmpty() throws IOException {
    shell("run -- wc -c <&- && run -- wc -c 0>/dev/null").run().assertPrinted("0\n0\n");
  }

  @Test
  void lostInputOrOutputIsAFailure() throws IOException {
    shell("run -- echo lost >/dev/full").run().assertComplained(125, "stdout cannot be written");
    shell("run -- cat <.").run().assertComplained(125, "stdin cannot be read");
  }

  @Test
  void descriptorsThatAnotherProgramMadeNonBlockingLoseNothing() throws IOException {
    Live.program("python3");
    shell(
            """
            unblock() { python3 -c 'import os; os.set_blocking(0, False); os.set_blocking(1, False)'; }
            head -c 8M /dev/zero | { unblock; run -- cat; } | dd bs=512 status=none | wc -c
            """)
        .run()
        .assertPrinted((8 << 20) + "\n");
  }
}
