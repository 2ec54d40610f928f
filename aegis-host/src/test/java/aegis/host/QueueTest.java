package aegis.host;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.api.Capability;
import aegis.api.Grant;
import aegis.api.Outcome;
import aegis.api.Request;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class QueueTest extends HostFixture {
  private static final int MAX_WAITING = 16;

  private final Semaphore mayEnd = new Semaphore(0);
  private final ScriptedRung held = new ScriptedRung();
  private Aegis host;

  @BeforeEach
  void startHostWithOnePlace() {
    held.onAwait = mayEnd::acquire;
    host = start(builder().concurrency(1).rung(held));
  }

  @AfterEach
  void letAllEnd() {
    mayEnd.release(1000);
  }

  private Grant grantIn(String conversation) {
    return host.newConversation(conversation).grant(tool("true").rung(ScriptedRung.NAME).build());
  }

  /** Returns once the call runs or stands in line. */
  private Future<Outcome> queue(Grant grant) throws InterruptedException {
    long before = callsThatWait();
    FutureTask<Outcome> call = new FutureTask<>(() -> grant.capability().invoke(Request.empty()));
    Thread caller = new Thread(call);
    caller.start();
    eventually(() -> callsThatWait() > before);
    return call;
  }

  /** Counts the threads that wait for a place, or for this test's rung to let a tool end. */
  private long callsThatWait() {
    return mayEnd.getQueueLength()
        + Thread.getAllStackTraces().values().stream()
            .flatMap(Stream::of)
            .filter(frame -> frame.getClassName().endsWith("$Ticket"))
            .filter(frame -> frame.getMethodName().equals("await"))
            .count();
  }

  @Test
  void conversationsTakeTurnsHoweverManyCallsOneMakes() throws Exception {
    Grant flood = grantIn("flood");
    List<Future<Outcome>> calls = new ArrayList<>();
    for (Grant grant : List.of(flood, flood, flood, flood, grantIn("modest"))) {
      calls.add(queue(grant));
    }
    assertThat(events(host)).containsExactly("start");

    letAllEnd();

    for (Future<Outcome> call : calls) {
      assertThat(call.get().succeeded()).isTrue();
    }
    assertThat(records(host))
        .filteredOn(record -> record.get("event").asText().equals("start"))
        .extracting(record -> record.get("conversation").asText())
        .containsExactly("flood", "flood", "modest", "flood", "flood");
  }

  @Test
  void aFullLineRefusesOnlyItsOwnConversation() throws Exception {
    Grant flood = grantIn("flood");
    for (int i = 0; i <= MAX_WAITING; i++) {
      Future<Outcome> unused = queue(flood);
    }

    Outcome refused = flood.capability().invoke(Request.empty());
    Future<Outcome> other = queue(grantIn("modest"));

    assertThat(refused).isInstanceOf(Outcome.Refused.class);
    assertThat(refused.message()).contains("too many calls", "Try again");
    letAllEnd();
    assertThat(other.get().succeeded()).isTrue();
  }

  @Test
  void aCallThatIsRevokedInLineNeverRunsAndKeepsNoPlace() throws Exception {
    Grant first = grantIn("first");
    Grant second = grantIn("second");
    Future<Outcome> running = queue(first);
    Future<Outcome> waiting = queue(second);

    second.revoke();

    assertThat(waiting.get()).isInstanceOf(Outcome.Severed.class);
    letAllEnd();
    assertThat(running.get().succeeded()).isTrue();
    assertThat(first.capability().invoke(Request.empty()).succeeded()).isTrue();
    assertThat(held.started).hasValue(2);
  }

  @Test
  void sessionsHaveABoundOfTheirOwnAndHoldUpNoCall() throws Exception {
    Capability capability = grantIn("sessions").capability();
    for (int i = 0; i < MAX_WAITING; i++) {
      assertThat(capability.open(Request.empty()).await(Duration.ZERO)).isEmpty();
    }

    assertThat(capability.open(Request.empty()).await()).isInstanceOf(Outcome.Refused.class);
    Future<Outcome> unused = queue(grantIn("calls"));
    eventually(() -> held.started.get() == MAX_WAITING + 1);
  }
}
