package aegis.e2e.faults;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import aegis.e2e.fixture.Live;
import aegis.e2e.fixture.Started;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** The controls of {@link FaultInjectionIT}: each of its checks fails when it should. */
class FaultChecksIT {
  private static final Tool COLD = new Tool(Tool.Kind.COLD, Rung.PROCESS);
  private static final Duration BRIEFLY = Duration.ofMillis(300);

  private static Testbed bed;

  @BeforeAll
  static void startHost() throws Exception {
    bed = new Testbed(List.of(Rung.PROCESS), 0);
    bed.startHost();
    bed.awaitServed(List.of(COLD), Timing.MAX_WAIT);
  }

  @AfterAll
  static void stopHost() throws IOException {
    if (bed != null) {
      bed.close();
    }
  }

  private static void assertFails(ThrowingCallable check, String... phrases) {
    assertThatThrownBy(check).isInstanceOf(AssertionError.class).hasMessageContainingAll(phrases);
  }

  @Test
  void aToolThatOutlivesItsDeadlineOrRevocationIsFound() throws Exception {
    Heartbeats heartbeats = new Heartbeats(bed.here);
    Call limited = Call.of(new Tool(Tool.Kind.DEADLINE, Rung.PROCESS), Call.Mode.BEAT);
    Call revoked = Call.of(COLD, Call.Mode.BEAT);
    heartbeats.watch(limited);
    heartbeats.watch(revoked);
    try (Started first = bed.here.command("./tool", "0", "beat", limited.token()).start();
        Started second = bed.here.command("./tool", "0", "beat", revoked.token()).start()) {
      bed.waiter.await("both run", () -> heartbeats.hasRun(limited) && heartbeats.hasRun(revoked));
      heartbeats.check(revoked);

      heartbeats.revoked(revoked, Instant.now());

      assertFails(() -> keepChecking(heartbeats, revoked), "outlived its revocation");
      assertFails(() -> keepChecking(heartbeats, limited), "outlived its deadline");
    }
  }

  private static void keepChecking(Heartbeats heartbeats, Call call) throws Exception {
    bed.waiter.await(
        "the check fails",
        () -> {
          heartbeats.check(call);
          return false;
        });
  }

  @Test
  void aReplyToAnotherCallerIsFound() throws IOException {
    Call call = Call.of(COLD, Call.Mode.ECHO);
    Call other = Call.of(COLD, Call.Mode.ECHO);
    try (McpClient client = McpClient.withSession(bed.host);
        HttpConnection connection = bed.host.connect()) {
      int id = client.send(connection, call);
      JsonNode reply = client.receive(connection);
      JsonNode error = reply.deepCopy();
      error.withObjectProperty("result").put("isError", true);

      call.checkReply(id, reply);
      call.checkReply(id, error);
      assertFails(() -> call.checkReply(id + 1, reply), "wrong reply");
      assertFails(() -> other.checkReply(id, reply), "wrong reply");
      assertFails(() -> other.checkReply(id, error), "wrong reply");
    }
  }

  @Test
  void aChangedRecordAndAMissingOneAreFound() throws Exception {
    bed.audit.checkChain();
    bed.audit.checkRecorded(bed.calls.ran());
    assertFails(() -> bed.audit.checkRecorded(bed.calls.ran() + 100), "records of the start");

    Path file = bed.audit.file("00000001.jsonl");
    Files.writeString(file, "[", StandardOpenOption.WRITE);
    try {
      assertFails(bed.audit::checkChain, "the audit chain verifies");
    } finally {
      Files.writeString(file, "{", StandardOpenOption.WRITE);
    }
  }

  @Test
  void whatARunningCallHoldsIsFoundUntilItEnds() throws Exception {
    Set<String> held;
    try (McpClient client = McpClient.withSession(bed.host);
        HttpConnection connection = bed.host.connect()) {
      held = hold(client, connection);

      assertFails(
          () -> bed.resources.awaitGone(held, BRIEFLY),
          "\nprocess ",
          "\ndescriptor pipe:",
          "\ndescriptor socket:",
          "\nunfinished ");
    }
    bed.resources.awaitGone(held, Timing.MAX_WAIT);
  }

  @Test
  void aCgroupIsFound() throws Exception {
    Live.assume(
        bed.report(Rung.PROCESS).path("notes").toString().contains("by cgroup v"),
        "this user may not make cgroups");
    try (McpClient client = McpClient.withSession(bed.host);
        HttpConnection connection = bed.host.connect()) {
      Set<String> held = hold(client, connection);

      assertFails(() -> bed.resources.awaitGone(held, BRIEFLY), "\ncgroup ");
    }
  }

  /** Starts a call that runs until its session ends, and returns the resources that are new. */
  private static Set<String> hold(McpClient client, HttpConnection connection) throws Exception {
    Set<String> before = bed.resources.list();
    Call call = Call.of(COLD, Call.Mode.BEAT);
    client.send(connection, call);
    bed.waiter.await("the tool runs", () -> bed.heartbeats.hasRun(call));
    Set<String> held = bed.resources.list();
    held.removeAll(before);
    return held;
  }

  @Test
  void anOrphanAndAMountAreFound() throws Exception {
    Path folder = bed.here.mkdir("mounted");
    bed.namespaces.mountTmpfs(folder, 4096);
    bed.namespaces.command("sh", "-c", "sleep 600 &").succeed();
    long orphan = bed.namespaces.orphans().findFirst().orElseThrow().pid();

    assertFails(
        () -> bed.resources.awaitGone(bed.resources.list(), BRIEFLY),
        folder.toString(),
        "\nprocess " + orphan + " ");
  }

  @Test
  void aToolThatIsNotServedIsFound() throws Exception {
    Tool server = new Tool(Tool.Kind.SERVER, Rung.PROCESS);
    Consumer<ObjectNode> removal = tools -> tools.remove(server.name());
    bed.awaitServed(List.of(server), Timing.MAX_WAIT);

    bed.config.apply(removal);
    bed.waiter.await("it is gone", () -> !bed.calls.make(Call.of(server, Call.Mode.ECHO)).ran());

    bed.calls.setHealthy(true);
    try {
      assertFails(() -> bed.calls.make(Call.of(server, Call.Mode.ECHO)), "there was no fault");
    } finally {
      bed.calls.setHealthy(false);
    }
    // This comes last, because it leaves a call running that must not fail a later wait.
    assertFails(() -> bed.awaitServed(List.of(server), BRIEFLY), "the host serves", server.name());
  }

  @Test
  void aClientsFailureEndsAWait() {
    Waiter waiter = new Waiter();
    Calls calls = new Calls(bed.host, bed.heartbeats, Runnable::run, waiter);
    assertFails(() -> waiter.await(BRIEFLY, () -> "never", () -> false), "in vain until never");

    calls.setHealthy(true);
    calls.start(new Tool(Tool.Kind.COLD, Rung.GVISOR), Call.Mode.ECHO);

    assertFails(() -> waiter.await("never", () -> false), "there was no fault");
  }
}
