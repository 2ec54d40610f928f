package aegis.e2e.faults;

import aegis.e2e.fixture.Distribution;
import aegis.e2e.fixture.Live;
import aegis.e2e.fixture.User;
import aegis.e2e.fixture.UserWorkspace;
import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** A private copy of the distribution, its host, and everything that observes that host. */
final class Testbed implements AutoCloseable {
  private static final long MIN_LOG_BYTES = 32L << 20;
  private static final long LOG_BYTES_PER_CALL = 2000;

  private final ExecutorService threads = Executors.newCachedThreadPool();

  final FailFastWaiter waiter = new FailFastWaiter();
  final UserWorkspace here;
  final List<TestRung> rungs;
  final List<TestTool> tools;
  final Namespaces namespaces;
  final AuditLogMonitor audit;
  final LoopbackServer endpoint;
  final ConfigFile config;
  final Heartbeats heartbeats;
  final HostUnderTest host;
  final CallDriver calls;
  final LeakDetector resources;

  /** Sets up for this many calls, on those of the rungs that are usable. No host runs yet. */
  Testbed(List<TestRung> wanted, long expectedCalls) throws IOException {
    here =
        UserWorkspace.of(User.BUILDER).require("process").using(Distribution.unpack(User.BUILDER));
    rungs = usable(wanted);
    tools = rungs.stream().flatMap(TestRung::tools).toList();
    String source = Distribution.CHECKOUT + "/distribution/assembly/src/test/faults/tool.c";
    here.command(Live.program("gcc").toString(), "-O1", "-static", "-o", "tool", source).succeed();
    namespaces = new Namespaces(here);
    audit =
        new AuditLogMonitor(here, namespaces, MIN_LOG_BYTES + LOG_BYTES_PER_CALL * expectedCalls);
    endpoint = new LoopbackServer(threads);
    config = new ConfigFile(here, tools, endpoint.port());
    heartbeats = new Heartbeats(here);
    host = new HostUnderTest(here, namespaces, waiter);
    calls = new CallDriver(host, heartbeats, threads, waiter);
    resources = new LeakDetector(this);
  }

  private List<TestRung> usable(List<TestRung> wanted) throws IOException {
    List<TestRung> usable = new ArrayList<>(wanted);
    for (TestRung rung : wanted) {
      if (Live.REQUIRED) {
        here.require(rung.id);
      }
      JsonNode report = report(rung);
      if (!report.path("available").asBoolean()) {
        Live.recordNotRun("faults on " + rung.id + ": " + report.path("reason").asText());
        usable.remove(rung);
      }
    }
    return usable;
  }

  /** Returns what {@code aegis doctor} says of a rung. */
  JsonNode report(TestRung rung) throws IOException {
    return here.reports().stream()
        .filter(report -> report.path("name").asText().equals(rung.id))
        .findFirst()
        .orElseThrow();
  }

  void startHost() throws Exception {
    host.start();
    resources.hostStarted();
  }

  /**
   * Returns the tools that carry the traffic. None has a time limit that a slow start could hit.
   */
  List<TestTool> mainTools() {
    Set<TestTool.Kind> kinds = Set.of(TestTool.Kind.WARM, TestTool.Kind.COLD, TestTool.Kind.SERVER);
    return tools.stream().filter(tool -> kinds.contains(tool.kind())).toList();
  }

  /** Tells whether the tool is in the config, and its rung's jar in the plugin folder. */
  boolean isInstalled(TestTool tool) {
    return config.lists(tool) && Files.exists(here.distribution().jar(tool.rung().plugin));
  }

  /** Fails unless each of the tools answers a call. It may take several tries. */
  void awaitServed(List<TestTool> wanted, Duration limit) throws Exception {
    Map<TestTool, CallDriver.Pending> tries = new HashMap<>();
    wanted.forEach(tool -> tries.put(tool, calls.start(tool, TestCall.Mode.ECHO)));
    waiter.await(
        limit,
        () -> "the host serves " + tries.keySet(),
        () -> {
          for (TestTool tool : List.copyOf(tries.keySet())) {
            CallDriver.Ending ending = tries.get(tool).ending().getNow(null);
            if (ending == CallDriver.Ending.ANSWERED) {
              tries.remove(tool);
            } else if (ending != null) {
              tries.put(tool, calls.start(tool, TestCall.Mode.ECHO));
            }
          }
          return tries.isEmpty();
        });
  }

  /** Starts a tool that runs until it is killed, and waits for its first heartbeat or its end. */
  CallDriver.Pending startBeating(TestTool tool) throws Exception {
    CallDriver.Pending pending = calls.start(tool, TestCall.Mode.BEAT);
    waiter.await(
        pending.call() + " runs",
        () -> heartbeats.hasRun(pending.call()) || pending.ending().isDone());
    return pending;
  }

  @Override
  public void close() throws IOException {
    host.disconnect();
    namespaces.close();
    resources.removeCgroups();
    endpoint.close();
    threads.shutdown();
  }
}
