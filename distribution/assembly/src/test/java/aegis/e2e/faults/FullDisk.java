package aegis.e2e.faults;

import static org.assertj.core.api.Assertions.assertThatIOException;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;

/** The tmpfs under the audit log has no room left. */
final class FullDisk implements Fault {
  private static final int MAX_MEBIBYTES = 4096;

  private final FaultRound round;
  private final Path filler;

  FullDisk(FaultRound round) {
    this.round = round;
    filler = round.testbed.audit.file("filler");
  }

  @Override
  public void inject() throws Exception {
    // The last page of the log has room for a few more records, and a repair may free a page.
    round.testbed.waiter.await(
        "a call is refused for want of room",
        () -> {
          assertThatIOException().isThrownBy(this::fill);
          CallDriver.Pending probe =
              round.start(new TestTool(TestTool.Kind.COLD, TestRung.PROCESS), TestCall.Mode.ECHO);
          round.awaitEnd(List.of(probe));
          return probe.ending().join() == CallDriver.Ending.REFUSED_OR_FAILED;
        });
    round.outlastDeadlines();
  }

  private void fill() throws IOException {
    byte[] mebibyte = new byte[1 << 20];
    try (OutputStream out =
        Files.newOutputStream(filler, StandardOpenOption.CREATE, StandardOpenOption.APPEND)) {
      for (int i = 0; i < MAX_MEBIBYTES; i++) {
        out.write(mebibyte);
      }
    }
  }

  @Override
  public void lift() throws IOException {
    Files.delete(filler);
  }

  @Override
  public String toString() {
    return "the log's disk is full";
  }
}
