package aegis.e2e.faults;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.StandardOpenOption;
import java.util.List;

/** Another process holds the audit log's lock, as a suspended host would. */
final class LockedLog implements Fault {
  private final FaultRound round;
  private final boolean outlastsTimeout;
  private FileChannel head;

  LockedLog(FaultRound round) {
    this.round = round;
    // The host waits 20 s for the lock before it refuses, and no traffic flows meanwhile.
    outlastsTimeout = round.random.nextInt(4) == 0;
  }

  @Override
  public void inject() throws Exception {
    head = FileChannel.open(round.testbed.audit.file("head"), StandardOpenOption.WRITE);
    round.testbed.waiter.await("the test has the log's lock", () -> head.tryLock() != null);
    CallDriver.Pending probe =
        round.start(new TestTool(TestTool.Kind.COLD, TestRung.PROCESS), TestCall.Mode.ECHO);
    round.outlastDeadlines();
    if (outlastsTimeout) {
      round.awaitEnd(List.of(probe));
    }
    assertThat(probe.ending().getNow(null))
        .as("a call that was made while the log was locked")
        .isNotEqualTo(CallDriver.Ending.ANSWERED);
  }

  @Override
  public void lift() throws IOException {
    head.close();
  }

  @Override
  public String toString() {
    return outlastsTimeout ? "the log is locked until calls are refused" : "the log is locked";
  }
}
