package aegis.e2e.faults;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import aegis.e2e.fixture.Live;
import aegis.e2e.fixture.RunningCommand;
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
  private static final TestTool COLD = new TestTool(TestTool.Kind.COLD, TestRung.PROCESS);
  private static final Duration BRIEFLY = Duration.ofMillis(300);

  private static Testbed testbed;

  @BeforeAll
  static void startHost() throws Exception {
    testbed = new Testbed(List.of(TestRung.PROCESS), 0);
    testbed.startHost();
    testbed.awaitServed(List.of(COLD), Timing.MAX_WAIT);
  }

  @AfterAll
  static void stopHost() throws IOException {
    if (testbed != null) {
      testbed.close();
    }
  }

  private static void assertFails(ThrowingCallable check, String... phrases) {
    assertThatThrownBy(check).isInstanceOf(AssertionError.class).hasMessageContainingAll(phrases);
  }

  @Test
  void aToolThatOutlivesItsDeadlineOrRevocationIsFound() throws Exception {
    Heartbeats heartbeats = new Heartbeats(testbed.here);
    TestCall limited =
        TestCall.of(new TestTool(TestTool.Kind.DEADLINE, TestRung.PROCESS), TestCall.Mode.BEAT);
    TestCall revoked = TestCall.of(COLD, TestCall.Mode.BEAT);
    heartbeats.watch(limited);
    heartbeats.watch(revoked);
    try (RunningCommand first =
            testbed.here.command("./tool", "0", "beat", limited.token()).start();
        RunningCommand second =
            testbed.here.command("./tool", "0", "beat", revoked.token()).start()) {
      testbed.waiter.await(
          "both run", () -> heartbeats.hasRun(limited) && heartbeats.hasRun(revoked));
      heartbeats.check(revoked);

      heartbeats.revoked(revoked, Instant.now());

      assertFails(() -> keepChecking(heartbeats, revoked), "outlived its revocation");
      assertFails(() -> keepChecking(heartbeats, limited), "outlived its deadline");
    }
  }

  private static void keepChecking(Heartbeats heartbeats, TestCall call) throws Exception {
    testbed.waiter.await(
        "the check fails",
        () -> {
          heartbeats.check(call);
          return false;
        });
  }

  @Test
  void aReplyToAnotherCallerIsFound() throws IOException {
    TestCall call = TestCall.of(COLD, TestCall.Mode.ECHO);
    TestCall other = TestCall.of(COLD, TestCall.Mode.ECHO);
    try (McpClient client = McpClient.withSession(testbed.host);
        HttpConnection connection = testbed.host.connect()) {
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
    testbed.audit.checkChain();
    testbed.audit.checkRecorded(testbed.calls.ran());
    assertFails(
        () -> testbed.audit.checkRecorded(testbed.calls.ran() + 100), "records of the start");

    Path file = testbed.audit.file("00000001.jsonl");
    Files.writeString(file, "[", StandardOpenOption.WRITE);
    try {
      assertFails(testbed.audit::checkChain, "the audit chain verifies");
    } finally {
      Files.writeString(file, "{", StandardOpenOption.WRITE);
    }
  }

  @Test
  void whatARunningCallHoldsIsFoundUntilItEnds() throws Exception {
    Set<String> held;
    try (McpClient client = McpClient.withSession(testbed.host);
        HttpConnection connection = testbed.host.connect()) {
      held = hold(client, connection);

      assertFails(
          () -> testbed.resources.awaitGone(held, BRIEFLY),
          "\nprocess ",
          "\ndescriptor pipe:",
          "\ndescriptor socket:",
          "\nunfinished ");
    }
    testbed.resources.awaitGone(held, Timing.MAX_WAIT);
  }

  @Test
  void aCgroupIsFound() throws Exception {
    Live.assume(
        testbed.report(TestRung.PROCESS).path("notes").toString().contains("by cgroup v"),
        "this user may not make cgroups");
    try (McpClient client = McpClient.withSession(testbed.host);
        HttpConnection connection = testbed.host.connect()) {
      Set<String> held = hold(client, connection);

      assertFails(() -> testbed.resources.awaitGone(held, BRIEFLY), "\ncgroup ");
    }
  }

  /** Starts a call that runs until its session ends, and returns the resources that are new. */
  private static Set<String> hold(McpClient client, HttpConnection connection) throws Exception {
    Set<String> before = testbed.resources.list();
    TestCall call = TestCall.of(COLD, TestCall.Mode.BEAT);
    client.send(connection, call);
    testbed.waiter.await("the tool runs", () -> testbed.heartbeats.hasRun(call));
    Set<String> held = testbed.resources.list();
    held.removeAll(before);
    return held;
  }

  @Test
  void anOrphanAndAMountAreFound() throws Exception {
    Path folder = testbed.here.mkdir("mounted");
    testbed.namespaces.mountTmpfs(folder, 4096);
    testbed.namespaces.command("sh", "-c", "sleep 600 &").succeed();
    long orphan = testbed.namespaces.orphans().findFirst().orElseThrow().pid();

    assertFails(
        () -> testbed.resources.awaitGone(testbed.resources.list(), BRIEFLY),
        folder.toString(),
        "\nprocess " + orphan + " ");
  }

  @Test
  void aToolThatIsNotServedIsFound() throws Exception {
    TestTool server = new TestTool(TestTool.Kind.SERVER, TestRung.PROCESS);
    Consumer<ObjectNode> removal = tools -> tools.remove(server.name());
    testbed.awaitServed(List.of(server), Timing.MAX_WAIT);

    testbed.config.apply(removal);
    testbed.waiter.await(
        "it is gone", () -> !testbed.calls.make(TestCall.of(server, TestCall.Mode.ECHO)).ran());

    testbed.calls.setHealthy(true);
    try {
      assertFails(
          () -> testbed.calls.make(TestCall.of(server, TestCall.Mode.ECHO)), "there was no fault");
    } finally {
      testbed.calls.setHealthy(false);
    }
    // This comes last, because it leaves a call running that must not fail a later wait.
    assertFails(
        () -> testbed.awaitServed(List.of(server), BRIEFLY), "the host serves", server.name());
  }

  @Test
  void aClientsFailureEndsAWait() {
    FailFastWaiter waiter = new FailFastWaiter();
    CallDriver calls = new CallDriver(testbed.host, testbed.heartbeats, Runnable::run, waiter);
    assertFails(() -> waiter.await(BRIEFLY, () -> "never", () -> false), "in vain until never");

    calls.setHealthy(true);
    calls.start(new TestTool(TestTool.Kind.COLD, TestRung.GVISOR), TestCall.Mode.ECHO);

    assertFails(() -> waiter.await("never", () -> false), "there was no fault");
  }
}
