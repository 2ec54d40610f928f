package aegis.e2e.faults;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicLong;

/** Makes calls from any thread, checks each reply, and counts how they end. */
final class CallDriver {
  /** How a call ended, as its client sees it. */
  enum Ending {
    /** The tool gave the right answer. */
    ANSWERED,
    /** The tool left heartbeats, and was killed. */
    KILLED,
    /** The result is an error, and nothing shows that the tool ran. */
    REFUSED_OR_FAILED,
    /** The reply is a JSON-RPC error, as for a tool that is not offered. */
    PROTOCOL_ERROR,
    /** The connection or the session was lost. */
    NO_REPLY;

    boolean ran() {
      return this == ANSWERED || this == KILLED;
    }
  }

  /** A call that is made in the background. */
  record Pending(TestCall call, CompletableFuture<Ending> ending) {}

  private final HostUnderTest host;
  private final Heartbeats heartbeats;
  private final Executor threads;
  private final FailFastWaiter waiter;
  private final CountTable tally = new CountTable();
  private final AtomicLong ran = new AtomicLong();

  /** Counts the changes between healthy and faulty periods. It is odd during a healthy period. */
  private final AtomicLong period = new AtomicLong();

  CallDriver(HostUnderTest host, Heartbeats heartbeats, Executor threads, FailFastWaiter waiter) {
    this.host = host;
    this.heartbeats = heartbeats;
    this.threads = threads;
    this.waiter = waiter;
  }

  /** Starts or ends a healthy period. An echo that begins and ends within one must be answered. */
  void setHealthy(boolean healthy) {
    period.updateAndGet(now -> (now % 2 == 1) == healthy ? now : now + 1);
  }

  Ending make(McpClient client, HttpConnection connection, TestCall call) {
    if (call.mode() == TestCall.Mode.BEAT) {
      heartbeats.watch(call);
    }
    long began = period.get();
    Ending ending = Ending.NO_REPLY;
    Object evidence;
    try {
      int id = client.send(connection, call);
      JsonNode reply = client.receive(connection);
      call.checkReply(id, reply);
      evidence = reply;
      if (TestCall.isSuccess(reply)) {
        ending = Ending.ANSWERED;
      } else {
        ending = reply.has("result") ? Ending.REFUSED_OR_FAILED : Ending.PROTOCOL_ERROR;
      }
    } catch (SocketTimeoutException e) {
      throw new AssertionError(call + " hung", e);
    } catch (IOException e) {
      evidence = e;
    }
    if (call.mode() == TestCall.Mode.BEAT && heartbeats.hasRun(call)) {
      ending = Ending.KILLED;
    }
    if (call.mode() == TestCall.Mode.ECHO
        && !ending.ran()
        && began % 2 == 1
        && began == period.get()) {
      throw new AssertionError(call + " failed while there was no fault: " + evidence);
    }
    tally.add(call.tool().name(), ending.name().toLowerCase(Locale.ROOT).replace('_', '-'));
    ran.addAndGet(ending.ran() ? 1 : 0);
    return ending;
  }

  /** Makes a call in a session of its own. */
  Ending make(TestCall call) {
    Ending ending = Ending.NO_REPLY;
    try (McpClient client = McpClient.withSession(host);
        HttpConnection connection = host.connect()) {
      ending = make(client, connection, call);
      return ending;
    } catch (IOException hostIsDown) {
      return ending;
    }
  }

  Pending start(TestTool tool, TestCall.Mode mode) {
    TestCall call = TestCall.of(tool, mode);
    CompletableFuture<Ending> ending = CompletableFuture.supplyAsync(() -> make(call), threads);
    return new Pending(call, ending.whenComplete((unused, failure) -> waiter.record(failure)));
  }

  /** Runs work on another thread. The {@link FailFastWaiter} reports its failure. */
  CompletableFuture<Void> inBackground(Runnable work) {
    return CompletableFuture.runAsync(work, threads)
        .whenComplete((unused, failure) -> waiter.record(failure));
  }

  /** Returns the number of calls whose tool is known to have run. */
  long ran() {
    return ran.get();
  }

  String report() {
    return "Calls whose tool ran: " + ran() + "\nCalls by tool, as the clients saw them:\n" + tally;
  }
}
