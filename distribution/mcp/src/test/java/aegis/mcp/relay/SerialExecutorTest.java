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
    SerialExecutor executor = new SerialExecutor(new GatewayThreads());
    CompletableFuture<Void> stuck = new CompletableFuture<>();
    CompletableFuture<Void> second = new CompletableFuture<>();
    executor.add(stuck::join);
    executor.add(() -> second.complete(null));

    executor.overtakeAfter(Duration.ofHours(1));
    assertThat(second).isNotDone();
    executor.overtakeAfter(Duration.ZERO);

    second.get(1, TimeUnit.MINUTES);
    assertThat(executor.isIdle()).isFalse();
    stuck.complete(null);
  }

  @Test
  void withNoThreadATaskIsRefusedAndTheExecutorStaysUsable() {
    SerialExecutor executor =
        new SerialExecutor(
            new GatewayThreads(
                task -> {
                  throw new OutOfMemoryError("unable to create native thread");
                }));

    assertThatThrownBy(() -> executor.add(() -> {}))
        .isInstanceOf(RpcException.class)
        .hasMessageContaining("limit of threads");
    assertThat(executor.isIdle()).isTrue();
  }
}
