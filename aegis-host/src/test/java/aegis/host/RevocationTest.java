package aegis.host;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.api.Capability;
import aegis.api.Grant;
import aegis.api.Outcome;
import aegis.api.Request;
import aegis.api.Restriction;
import aegis.api.Session;
import aegis.host.config.Tool;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class RevocationTest extends HostFixture {
  @Test
  void revokingKillsTheCallsOfEveryDescendantAndSeversThemForGood() throws Exception {
    Grant root = host().grant(tool("sh", "-c", "echo secret; exec sleep 600").build());
    Capability child = root.capability().delegate(Restriction.none()).capability();
    Capability grandchild = child.delegate(Restriction.none()).capability();
    Session session = child.open(Request.empty());
    Future<Outcome> call = inBackground(() -> grandchild.invoke(Request.empty()));
    eventually(() -> rung.processes.size() == 2);

    root.revoke();

    assertThat(rung.processes).noneMatch(Process::isAlive);
    assertThat(call.get()).isInstanceOf(Outcome.Severed.class);
    assertThat(call.get().stdout()).isEmpty();
    assertThat(session.await()).isInstanceOf(Outcome.Severed.class);
    assertThat(session.stdout().read()).isEqualTo(-1);
    Capability late = grandchild.delegate(Restriction.none()).capability();
    assertThat(List.of(root.capability(), child, grandchild, late))
        .allMatch(tool -> tool.invoke(Request.empty()) instanceof Outcome.Severed);
    assertThat(rung.specs).hasSize(2);
  }

  @Test
  void revokingADelegateSparesItsParentAndItsSiblings() throws Exception {
    Capability parent = grant(tool("cat"));
    Grant revoked = parent.delegate(Restriction.none());
    Session sibling = parent.delegate(Restriction.none()).capability().open(Request.empty());

    revoked.revoke();
    revoked.revoke();

    assertThat(revoked.capability().invoke(Request.empty()).message()).contains("revoked");
    assertThat(parent.invoke(Request.empty()).succeeded()).isTrue();
    sibling.stdin().close();
    assertThat(sibling.await().succeeded()).isTrue();
  }

  @Test
  void aCallRevokedWhileItsSandboxIsPreparedNeverStarts() throws Exception {
    CountDownLatch revoked = new CountDownLatch(1);
    ScriptedRung slow = new ScriptedRung();
    slow.onPrepare = revoked::await;
    Grant grant = host(slow).grant(tool("true").rung(ScriptedRung.NAME).build());
    Future<Outcome> call = inBackground(() -> grant.capability().invoke(Request.empty()));
    eventually(() -> slow.prepared.get() == 1);

    grant.revoke();
    revoked.countDown();

    assertThat(call.get()).isInstanceOf(Outcome.Severed.class);
    eventually(() -> slow.closed.get() == 1);
    assertThat(slow.started).hasValue(0);
  }

  @Test
  void aCallRevokedWhileItStartsIsKilled() throws Exception {
    ScriptedRung slow = new ScriptedRung().untilKilled();
    slow.onStart = slow.killed::await;
    Grant grant = host(slow).grant(tool("true").rung(ScriptedRung.NAME).build());
    Future<Session> session = inBackground(() -> grant.capability().open(Request.empty()));
    eventually(() -> slow.started.get() == 1);

    grant.revoke();

    assertThat(session.get().await()).isInstanceOf(Outcome.Severed.class);
  }

  @Test
  void nothingSurvivesARevocationThatRacesWithLaunches() throws Exception {
    Aegis host = host();
    Capability root = host.grant(tool("sleep", "600").build()).capability();
    Random random = new Random(1);
    for (int round = 0; round < 60; round++) {
      Grant grant = root.delegate(Restriction.none());
      Future<Outcome> call = inBackground(() -> grant.capability().invoke(Request.empty()));
      Future<Session> session = inBackground(() -> grant.capability().open(Request.empty()));
      TimeUnit.MILLISECONDS.sleep(random.nextInt(4));

      grant.revoke();

      assertThat(rung.processes).noneMatch(Process::isAlive);
      assertThat(call.get()).isInstanceOf(Outcome.Severed.class);
      assertThat(session.get().await()).isInstanceOf(Outcome.Severed.class);
    }
    host.close();
    assertThat(rung.processes).noneMatch(Process::isAlive);
    assertThat(rung.closed).hasValue(rung.specs.size());
  }

  @Test
  void closingTheHostSeversAllThatItGranted() throws Exception {
    Aegis host = host();
    Tool cat = tool("cat").build();
    Session session = host.grant(cat).capability().open(Request.empty());

    host.close();

    assertThat(session.await().message()).isEqualTo("the host was closed");
    assertThat(rung.closed).hasValue(1);
    assertThat(host.grant(cat).capability().invoke(Request.empty()))
        .isInstanceOf(Outcome.Severed.class);
  }
}
