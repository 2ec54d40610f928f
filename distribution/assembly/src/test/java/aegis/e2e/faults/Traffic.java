package aegis.e2e.faults;

import aegis.e2e.faults.Tool.Kind;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;

/**
 * The clients that call all the time, through faults and checks alike. They renew their sessions
 * and connections every second, so that nothing which the host holds for them has cause to stay.
 */
final class Traffic {
  private static final int CLIENTS = 4;
  private static final Duration SESSION_LENGTH = Duration.ofSeconds(1);
  private static final Duration PAUSE = Duration.ofMillis(200);

  private final Testbed bed;
  private final long wantedCalls;
  private final List<Rung> weightedRungs = new ArrayList<>();
  private final List<CompletableFuture<Void>> clients = new ArrayList<>();
  private volatile boolean stopped;

  /**
   * Calls as fast as it can up to the wanted number, and then leaves time for faults and checks.
   */
  Traffic(Testbed bed, long wantedCalls, SplittableRandom random) {
    this.bed = bed;
    this.wantedCalls = wantedCalls;
    bed.rungs.forEach(rung -> weightedRungs.addAll(Collections.nCopies(rung.weight, rung)));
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
        bed.calls.inBackground(
            () -> {
              while (!stopped) {
                work.run();
              }
            }));
  }

  private void runToDeadline(SplittableRandom random) {
    Tool tool = new Tool(Kind.DEADLINE, pickRung(random));
    if (!bed.calls.make(Call.of(tool, Call.Mode.BEAT)).ran()) {
      pause();
    }
  }

  /** Calls on two connections at once, so that the requests of one client overlap. */
  private void converse(boolean withSession, SplittableRandom random) {
    try (McpClient client =
        withSession ? McpClient.withSession(bed.host) : McpClient.stateless(bed.host)) {
      SplittableRandom other = random.split();
      CompletableFuture<Void> second = bed.calls.inBackground(() -> callRepeatedly(client, other));
      callRepeatedly(client, random);
      second.join();
    } catch (IOException hostIsDown) {
      pause();
    }
  }

  private void callRepeatedly(McpClient client, SplittableRandom random) {
    long start = System.nanoTime();
    try (HttpConnection connection = bed.host.connect()) {
      Calls.Ending ending;
      do {
        Call call = Call.of(pickTool(client, random), Call.Mode.ECHO);
        ending = bed.calls.make(client, connection, call);
        if (!ending.ran() || bed.calls.ran() >= wantedCalls) {
          pause();
        }
      } while (ending != Calls.Ending.NO_REPLY
          && System.nanoTime() - start < SESSION_LENGTH.toNanos());
    } catch (IOException hostIsDown) {
      pause();
    }
  }

  /** A stateless client calls no server, since that would rightly stay for as long as the host. */
  private Tool pickTool(McpClient client, SplittableRandom random) {
    Rung rung = pickRung(random);
    int draw = random.nextInt(10);
    Kind kind = draw < 3 ? Kind.COLD : draw >= 7 && client.hasSession() ? Kind.SERVER : Kind.WARM;
    Tool tool = new Tool(kind, rung);
    return bed.tools.contains(tool) ? tool : new Tool(Kind.COLD, rung);
  }

  private Rung pickRung(SplittableRandom random) {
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
