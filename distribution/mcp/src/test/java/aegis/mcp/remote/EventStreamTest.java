package aegis.mcp.remote;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import aegis.mcp.memory.MemoryBudget;
import aegis.mcp.wire.RawMessage;
import aegis.mcp.wire.RawMessageBuilder;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.stream.Collectors;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class EventStreamTest {
  private final MemoryBudget budget = new MemoryBudget(1 << 20);

  private EventStream of(byte[] bytes) {
    EventStream events =
        new EventStream(() -> new RawMessageBuilder(20_000, budget, Duration.ZERO));
    events.continueWith(new ByteArrayInputStream(bytes));
    return events;
  }

  @ParameterizedTest
  @ValueSource(strings = {"\n", "\r", "\r\n"})
  void eventsAreReadWithAnyLineEndAndAnUnfinishedOneIsDropped(String end) throws IOException {
    EventStream events =
        of(
            "\uFEFFid: 1~retry: 500~data:~~: comment~event: message~data: [1,~data:2]~id: 2~~id: 3~data: [3]"
                .replace("~", end)
                .getBytes(UTF_8));

    try (RawMessage first = requireNonNull(events.next())) {
      assertThat(first.parse(10)).hasToString("[1,2]");
    }
    assertThat(events.next()).isNull();
    assertThat(events.lastId()).isEqualTo("2");
    assertThat(events.retry()).isEqualTo(Duration.ofMillis(500));
  }

  @Property(seed = "5", tries = 200)
  void anyStreamEndsAndKeepsNoMemory(
      @ForAll @Size(max = 30) List<@IntRange(max = 6) Integer> choices) throws IOException {
    List<String> pieces = List.of("data:", "id:", "retry:", "\n", "\r", "é", "x".repeat(9000));
    EventStream events =
        of(choices.stream().map(pieces::get).collect(Collectors.joining()).getBytes(UTF_8));

    for (RawMessage event; (event = events.next()) != null; ) {
      event.close();
    }

    assertThat(budget.used()).isZero();
    assertThat(events.lastId()).matches("[ -~]{0,1024}");
  }
}
