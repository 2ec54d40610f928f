package aegis.mcp.memory;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.mcp.runtime.GatewayThreads;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class MemoryBudgetTest {
  private static final int MIB = 1 << 20;
  private static final Duration LONG = Duration.ofMinutes(1);

  private final MemoryBudget budget = new MemoryBudget(8 * MIB);

  private Reservation holding(long bytes) {
    Reservation memory = budget.open();
    assertThat(memory.tryGrow(bytes, Duration.ZERO)).isTrue();
    return memory;
  }

  private Reservation peer(long bytes, boolean isSlow) {
    Reservation memory = holding(bytes);
    budget
        .peers()
        .add(
            new MemoryBudget.Peer() {
              @Override
              public long overdueBytes() {
                return isSlow ? memory.bytes() : 0;
              }

              @Override
              public void cutOff() {
                memory.close();
              }
            });
    return memory;
  }

  @Test
  void largeReservationsLeaveRoomForSmallOnes() {
    holding(7 * MIB);

    assertThat(budget.open().tryGrow(MIB, Duration.ZERO)).isFalse();
    assertThat(budget.open().tryGrow(1024, Duration.ZERO)).isTrue();
  }

  @Test
  void onlySlowPeersAreCutOffAndOnlyAsManyAsHelps() {
    List<Reservation> peers = List.of(peer(MIB, true), peer(2 * MIB, true), peer(4 * MIB, false));

    assertThat(budget.open().tryGrow(4 * MIB, Duration.ZERO)).isFalse();
    assertThat(budget.used()).isEqualTo(7 * MIB);
    assertThat(budget.open().tryGrow(2 * MIB, Duration.ZERO)).isTrue();
    assertThat(peers).map(memory -> memory.bytes() / MIB).containsExactly(1L, 0L, 4L);
  }

  @Test
  void ofTwoThatWaitForEachOtherOneIsRefusedAndTheOtherGoesOn() {
    List<CompletableFuture<Boolean>> grown =
        List.of(holding(3 * MIB), holding(3 * MIB)).stream()
            .map(
                memory ->
                    CompletableFuture.supplyAsync(
                        () -> {
                          try (memory) {
                            return memory.tryGrow(3 * MIB, LONG);
                          }
                        },
                        new GatewayThreads()))
            .toList();

    assertThat(grown).map(CompletableFuture::join).containsExactlyInAnyOrder(true, false);
    assertThat(budget.used()).isZero();
  }

  @Test
  void memoryGoesBackWithItsLastHolder() {
    Reservation memory = holding(MIB);
    CompletableFuture<Void> work = new CompletableFuture<>();
    memory.retainUntil(work);

    memory.close();
    assertThat(budget.used()).isEqualTo(MIB);
    work.complete(null);

    assertThat(memory.retain().tryGrow(1, Duration.ZERO)).isFalse();
    assertThat(budget.used()).isZero();
  }
}
