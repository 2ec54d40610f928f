package aegis.host;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import aegis.api.Capability;
import aegis.api.Grant;
import aegis.api.Outcome;
import aegis.api.Request;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.Test;

class AsyncCallTest extends HostFixture {
  @Test
  void theFutureGivesTheOutcomeAndTheConversationTakesItsLabel() throws Exception {
    Aegis host = host();
    Capability cat = host.grant(tool("cat").secrecy("hr").build()).capability();

    Outcome outcome = cat.invokeAsync(Request.of("text")).get();

    assertThat(outcome.stdoutText()).isEqualTo("text");
    assertThat(host.conversation().label().secrecy()).containsExactly("hr");
  }

  @Test
  void cancellingKillsThatCallAloneAndIsAudited() throws Exception {
    Aegis host = host();
    Capability sleep = host.grant(tool("sleep", "600").build()).capability();
    CompletableFuture<Outcome> cancelled = sleep.invokeAsync(Request.empty());
    eventually(() -> rung.processes.size() == 1);
    CompletableFuture<Outcome> other = sleep.invokeAsync(Request.empty());
    eventually(() -> rung.processes.size() == 2);

    assertThat(cancelled.cancel(false)).isTrue();

    eventually(() -> rung.closed.get() == 1);
    assertThat(rung.processes).extracting(Process::isAlive).containsExactly(false, true);
    assertThat(other).isNotDone();
    assertThat(records(host).toString()).contains("the call was cancelled");
  }

  @Test
  void aTimeoutOnTheFutureKillsTheTool() throws Exception {
    CompletableFuture<Outcome> call = grant(tool("sleep", "600")).invokeAsync(Request.empty());
    eventually(() -> rung.processes.size() == 1);

    assertThatThrownBy(call.orTimeout(1, TimeUnit.MILLISECONDS)::get)
        .hasCauseInstanceOf(TimeoutException.class);

    eventually(() -> !rung.processes.get(0).isAlive());
  }

  @Test
  void aCallThatIsCancelledInTheQueueNeverStarts() throws Exception {
    Aegis host = start(builder().rung(rung).concurrency(1));
    Capability sh = host.grant(tool("sh").build()).capability();
    CompletableFuture<Outcome> first = sh.invokeAsync(Request.of("exec sleep 600"));
    eventually(() -> rung.processes.size() == 1);

    sh.invokeAsync(Request.of("true")).cancel(true);
    first.cancel(true);

    assertThat(sh.invoke(Request.of("echo last")).stdoutText()).isEqualTo("last\n");
    assertThat(rung.processes).hasSize(2);
  }

  @Test
  void anActionOnTheFutureMayRevokeTheCapability() throws Exception {
    Grant grant = host().grant(tool("sh", "-c", "until [ -e go ]; do sleep 0.01; done").build());
    CompletableFuture<Void> revoked =
        grant.capability().invokeAsync(Request.empty()).thenRun(grant::revoke);
    file("go", "");

    revoked.get();

    assertThat(grant.capability().invokeAsync(Request.empty()).get())
        .isInstanceOf(Outcome.Severed.class);
    assertThat(notices).noneMatch(notice -> notice.contains("did not free"));
  }
}
