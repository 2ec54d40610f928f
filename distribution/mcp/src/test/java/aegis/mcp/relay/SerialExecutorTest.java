package aegis.mcp.relay;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import aegis.mcp.runtime.GatewayThreads;
import aegis.mcp.wire.RpcException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class SerialExecutorTest {
  @Test
  void tasksOvertakeOneThatIsStuckOnlyWhenTold() throws Exception {
    SerialExecutor lane = new SerialExecutor(new GatewayThreads());
    CompletableFuture<Void> stuck = new CompletableFuture<>();
    CompletableFuture<Void> second = new CompletableFuture<>();
    lane.add(stuck::join);
    lane.add(() -> second.complete(null));

    lane.overtakeAfter(Duration.ofHours(1));
    assertThat(second).isNotDone();
    lane.overtakeAfter(Duration.ZERO);

    second.get(1, TimeUnit.MINUTES);
    assertThat(lane.isIdle()).isFalse();
    stuck.complete(null);
  }

  @Test
  void withNoThreadATaskIsRefusedAndTheLaneStaysUsable() {
    SerialExecutor lane =
        new SerialExecutor(
            new GatewayThreads(
                task -> {
                  throw new OutOfMemoryError("unable to create native thread");
                }));

    assertThatThrownBy(() -> lane.add(() -> {}))
        .isInstanceOf(RpcException.class)
        .hasMessageContaining("limit of threads");
    assertThat(lane.isIdle()).isTrue();
  }
}
