package aegis.host;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.api.Capability;
import aegis.api.Grant;
import aegis.api.Limits;
import aegis.api.Outcome;
import aegis.api.Request;
import aegis.api.Restriction;
import aegis.host.pool.PoolBudget;
import aegis.spi.Rung;
import aegis.spi.RungException;
import aegis.spi.Sandbox;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;

class PoolTest extends HostFixture {
  private static final long EACH = 64L << 20;

  private Aegis warmHost(Rung... more) {
    return hostWith(PoolBudget.Bounds.DEFAULT, more);
  }

  private Aegis hostWith(PoolBudget.Bounds terms, Rung... more) {
    Aegis.Builder builder = builder().reserve(terms).rung(rung);
    List.of(more).forEach(builder::rung);
    return start(builder);
  }

  private static boolean callIsWarm(Aegis host, Capability capability) {
    Outcome outcome = capability.invoke(Request.empty());
    assertThat(outcome.succeeded()).as(host.report(outcome).detail()).isTrue();
    return host.report(outcome).wasWarm();
  }

  private void awaitWaiting(int count) throws InterruptedException {
    eventually(
        () ->
            rung.specs.size() - rung.closed.get() == count
                && rung.closed.get() >= rung.launches.size());
  }

  @Test
  void eachCallTakesASandboxOfItsOwnThatIsThenReplaced() throws Exception {
    Aegis host = warmHost();
    Capability tool = host.grant(tool("true").warm(2).build()).capability();

    for (int call = 0; call < 5; call++) {
      awaitWaiting(2);
      assertThat(callIsWarm(host, tool)).isTrue();
    }

    awaitWaiting(2);
    assertThat(rung.specs).hasSize(7);
    host.close();
    assertThat(rung.closed).hasValue(7);
  }

  @Test
  void aToolThatSaysNothingGetsSparesOnceItIsCalledTwice() throws Exception {
    Aegis host = warmHost();
    Capability usual = host.grant(tool("true").build()).capability();
    Capability never = host.grant(tool("true").warm(0).build()).capability();

    assertThat(List.of(usual, usual, never, never, never))
        .noneMatch(tool -> callIsWarm(host, tool));
    awaitWaiting(2);
    assertThat(callIsWarm(host, usual)).isTrue();
  }

  @Test
  void theCallerWaitsForTheToolsDeathButNotForItsSandbox() throws Exception {
    CountDownLatch mayClose = new CountDownLatch(1);
    ScriptedRung slow = new ScriptedRung();
    slow.onClose = mayClose::await;
    Aegis host = warmHost(slow);

    assertThat(
            callIsWarm(
                host,
                host.grant(tool("true").rung(ScriptedRung.NAME).warm(1).build()).capability()))
        .isTrue();

    mayClose.countDown();
  }

  @Test
  void allPoolsTogetherAreBoundedInCountAndInMemory() throws Exception {
    Duration idle = Duration.ofHours(1);
    for (PoolBudget.Bounds terms :
        List.of(
            new PoolBudget.Bounds(3, 99 * EACH, idle),
            new PoolBudget.Bounds(99, 3 * EACH + 1, idle))) {
      Aegis host = hostWith(terms);
      host.grant(tool("true").warm(2).build());
      host.grant(tool("true").warm(50).build());
      awaitWaiting(3);

      assertThat(callIsWarm(host, host.grant(tool("true").warm(1).build()).capability())).isFalse();
      awaitWaiting(3);
      host.close();
      awaitWaiting(0);
    }
  }

  @Test
  void idleSandboxesExpireAndTheNextCallBringsNewOnes() throws Exception {
    Aegis host = hostWith(new PoolBudget.Bounds(9, 9 * EACH, Duration.ofMillis(300)));
    Capability tool = host.grant(tool("true").warm(2).build()).capability();
    eventually(() -> rung.closed.get() == 2);

    assertThat(callIsWarm(host, tool)).isFalse();

    eventually(() -> rung.closed.get() == 5);
    assertThat(rung.specs).hasSize(5);
  }

  @Test
  void revokingAGrantOrClosingItsConversationDrainsItsPool() throws Exception {
    Aegis host = warmHost();
    Conversation conversation = host.newConversation("other");
    Grant grant = host.grant(tool("true").warm(2).build());
    conversation.grant(tool("true").warm(1).build());
    awaitWaiting(3);

    grant.capability().delegate(Restriction.none()).revoke();
    awaitWaiting(3);
    grant.revoke();
    awaitWaiting(1);
    conversation.close();
    awaitWaiting(0);
  }

  @Test
  void aSandboxThatDiedWhileItWaitedCostsTheCallNothing() throws Exception {
    Aegis host = warmHost();
    Capability tool = host.grant(tool("true").warm(2).build()).capability();
    awaitWaiting(2);

    rung.sandboxes.forEach(Sandbox::kill);

    assertThat(callIsWarm(host, tool)).isFalse();
    assertThat(rung.launches).hasSize(1);
    awaitWaiting(2);
    assertThat(callIsWarm(host, tool)).isTrue();
  }

  @Test
  void aSpareThatFailsToBeMadeOrToStartIsReplacedByAColdOne() throws Exception {
    ScriptedRung flaky = new ScriptedRung();
    flaky.onPrepare = failsOnce();
    flaky.onStart = failsOnce();
    Aegis host = warmHost(flaky);
    Capability tool = host.grant(tool("true").rung(ScriptedRung.NAME).warm(2).build()).capability();
    eventually(() -> flaky.prepared.get() == 2);

    assertThat(callIsWarm(host, tool)).isFalse();
    assertThat(flaky.started).hasValue(2);
  }

  private static ScriptedRung.Step failsOnce() {
    AtomicBoolean failed = new AtomicBoolean();
    return () -> {
      if (!failed.getAndSet(true)) {
        throw new RungException("broken", "");
      }
    };
  }

  @Test
  void aSandboxThatHoldsAReplacedFileIsNotUsed() throws Exception {
    Path note = file("note", "old");
    Aegis host = warmHost();
    Capability tool = host.grant(tool("true").read(note).warm(1).build()).capability();
    awaitWaiting(1);
    file("note", "written in place");
    assertThat(callIsWarm(host, tool)).isTrue();
    awaitWaiting(1);

    Files.move(file("new", "new"), note, StandardCopyOption.REPLACE_EXISTING);

    assertThat(callIsWarm(host, tool)).isFalse();
  }

  @Test
  void aDelegateWithFewerGrantsNeverGetsItsParentsSandbox() throws Exception {
    Aegis host = warmHost();
    Capability parent =
        host.grant(tool("true").write(work).network("example.com:443").warm(1).build())
            .capability();
    awaitWaiting(1);

    assertThat(
            List.of(
                Restriction.none().withOnlyFiles(List.of(work), List.of()),
                Restriction.none().withOnlyNetwork(List.of()),
                Restriction.none().withLimits(Limits.unset().withMemory(64 << 20))))
        .noneMatch(less -> callIsWarm(host, parent.delegate(less).capability()));
    Restriction shorter =
        Restriction.none().withCalls(1).withLimits(Limits.unset().withTime(Duration.ofSeconds(59)));
    assertThat(callIsWarm(host, parent.delegate(shorter).capability())).isTrue();
  }
}
