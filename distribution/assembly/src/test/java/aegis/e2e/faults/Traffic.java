package aegis.e2e.faults;

import aegis.e2e.faults.TestTool.Kind;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;

/**
 * The clients that make calls continuously, during both faults and checks. They renew their
 * sessions and connections every second, so the host has no reason to keep any resource for them
 * for long.
 */
final class Traffic {
  private static final int CLIENTS = 4;
  private static final Duration SESSION_LENGTH = Duration.ofSeconds(1);
  private static final Duration PAUSE = Duration.ofMillis(200);

  private final Testbed testbed;
  private final long wantedCalls;
  private final List<TestRung> weightedRungs = new ArrayList<>();
  private final List<CompletableFuture<Void>> clients = new ArrayList<>();
  private volatile boolean stopped;

  /**
   * Calls as fast as it can up to the wanted number, and then leaves time for faults and checks.
   */
  Traffic(Testbed testbed, long wantedCalls, SplittableRandom random) {
    this.testbed = testbed;
    this.wantedCalls = wantedCalls;
    testbed.rungs.forEach(rung -> weightedRungs.addAll(Collections.nCopies(rung.weight, rung)));
    for (int i = 0; i < CLIENTS; i++) {
      boolean withSessions = i % 2 == 0;
      SplittableRandom own = random.split();
      repeat(() -> converse(withSessions, own));
    }
    SplittableRandom own = random.split();
    repeat(() -> runToDeadline(own));
  }

  private void repeat(Runnable work) {
    clients.add(
        testbed.calls.inBackground(
            () -> {
              while (!stopped) {
                work.run();
              }
            }));
  }

  private void runToDeadline(SplittableRandom random) {
    TestTool tool = new TestTool(Kind.DEADLINE, pickRung(random));
    if (!testbed.calls.make(TestCall.of(tool, TestCall.Mode.BEAT)).ran()) {
      pause();
    }
  }

  /** Calls on two connections at once, so that the requests of one client overlap. */
  private void converse(boolean withSession, SplittableRandom random) {
    try (McpClient client =
        withSession ? McpClient.withSession(testbed.host) : McpClient.stateless(testbed.host)) {
      SplittableRandom other = random.split();
      CompletableFuture<Void> second =
          testbed.calls.inBackground(() -> callRepeatedly(client, other));
      callRepeatedly(client, random);
      second.join();
    } catch (IOException hostIsDown) {
      pause();
    }
  }

  private void callRepeatedly(McpClient client, SplittableRandom random) {
    long start = System.nanoTime();
    try (HttpConnection connection = testbed.host.connect()) {
      CallDriver.Ending ending;
      do {
        TestCall call = TestCall.of(pickTool(client, random), TestCall.Mode.ECHO);
        ending = testbed.calls.make(client, connection, call);
        if (!ending.ran() || testbed.calls.ran() >= wantedCalls) {
          pause();
        }
      } while (ending != CallDriver.Ending.NO_REPLY
          && System.nanoTime() - start < SESSION_LENGTH.toNanos());
    } catch (IOException hostIsDown) {
      pause();
    }
  }

  /**
   * A stateless client calls no server, since that server would legitimately run for as long as the
   * host.
   */
  private TestTool pickTool(McpClient client, SplittableRandom random) {
    TestRung rung = pickRung(random);
    int draw = random.nextInt(10);
    Kind kind = draw < 3 ? Kind.COLD : draw >= 7 && client.hasSession() ? Kind.SERVER : Kind.WARM;
    TestTool tool = new TestTool(kind, rung);
    return testbed.tools.contains(tool) ? tool : new TestTool(Kind.COLD, rung);
  }

  private TestRung pickRung(SplittableRandom random) {
    return weightedRungs.get(random.nextInt(weightedRungs.size()));
  }

  private static void pause() {
    LockSupport.parkNanos(PAUSE.toNanos());
  }

  /** Lets each client finish its session, and does not wait. */
  void stop() {
    stopped = true;
  }

  boolean hasStopped() {
    return clients.stream().allMatch(CompletableFuture::isDone);
  }
}
