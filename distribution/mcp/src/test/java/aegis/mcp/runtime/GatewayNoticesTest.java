package aegis.mcp.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

class GatewayNoticesTest {
  private final List<String> told = new CopyOnWriteArrayList<>();

  @Test
  void aFloodOfOneKindIsCutShortAndHidesNoOther() throws InterruptedException {
    CountDownLatch stderrIsRead = new CountDownLatch(1);
    CountDownLatch last = new CountDownLatch(1);
    Consumer<String> listener =
        text -> {
          try {
            stderrIsRead.await();
          } catch (InterruptedException e) {
            throw new AssertionError(e);
          }
          told.add(text);
          if (text.equals("last")) {
            last.countDown();
          }
        };
    try (GatewayNotices notices = new GatewayNotices(listener, listener)) {
      for (int i = 0; i < 10_000; i++) {
        notices.reportThrottled("refusals", "refused " + i);
        notices.report("failed\naegis: \u001b[2J");
      }
      notices.inform("last");
      stderrIsRead.countDown();
      assertThat(last.await(1, TimeUnit.MINUTES)).isTrue();
    }

    assertThat(told)
        .hasSize(8)
        .containsOnlyOnce(
            "refused 4",
            "failed\\naegis: \\u001b[2J",
            "further refusals are not shown for up to a minute");
  }
}
