package aegis.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import javax.xml.parsers.DocumentBuilderFactory;
import org.junit.jupiter.api.Test;
import org.xml.sax.InputSource;

/**
 * Tests the benchmark's arithmetic and its order of runs. Nothing here depends on how long anything
 * takes.
 */
class BenchmarkMethodTest {
  @Test
  void writingAGroupsTableReplacesItsLastAndKeepsTheRest() throws IOException {
    String page =
        PerformancePage.with(
            Files.readString(Path.of("../../docs/performance.md")), Group.VM, "| kept |\n");

    String twice =
        PerformancePage.with(
            PerformancePage.with(page, Group.MAIN, "| first |\n"), Group.MAIN, "| second |\n");

    assertThat(twice)
        .isEqualTo(PerformancePage.with(page, Group.MAIN, "| second |\n"))
        .contains("# Performance", "| second |", "| kept |", "## Method")
        .doesNotContain("| first |");
  }

  private static BenchmarkResult result(double ours, double peer, RatioTarget target) {
    return new BenchmarkResult(
        "a<b",
        "ms",
        new Samples("ours", List.of(ours, ours, 2 * ours)),
        new Samples("peer", List.of(peer, peer, peer)),
        target);
  }

  @Test
  void aPercentileIsASampleByItsRank() {
    Samples samples = new Samples("", IntStream.range(0, 200).mapToObj(i -> 200.0 - i).toList());
    assertThat(samples.median()).isEqualTo(100);
    assertThat(samples.percentile(99)).isEqualTo(198);
    assertThat(new Samples("", List.of(3.0, 9.0, 1.0)).percentile(99)).isEqualTo(9);
  }

  @Test
  void aCostShouldBeLowAndASpeedHigh() {
    assertThat(result(4, 5, RatioTarget.cost(0.8)).isMissed()).isFalse();
    assertThat(result(4.1, 5, RatioTarget.cost(0.8)).isMissed()).isTrue();
    assertThat(result(4, 5, RatioTarget.speed(1.2)).isMissed()).isFalse();
    assertThat(result(5, 4, RatioTarget.speed(1.2)).isMissed()).isTrue();
    assertThat(result(5, 4, RatioTarget.speed(1.2).withoutBound()).isMissed()).isFalse();
  }

  @Test
  void theSidesTakeTurnsToGoFirstAndTheWarmUpIsNotCounted() throws Exception {
    StringBuilder order = new StringBuilder();
    List<Samples> all =
        AlternatingTimer.run(
            List.of(
                new Contender("a", () -> order.append('a')),
                new Contender("b", () -> order.append('b')),
                new Contender("c", () -> order.append('c')).withReset(() -> order.append('-'))),
            new Effort(Duration.ZERO, 3),
            Duration.ZERO);
    assertThat(order).hasToString("abc-bc-a" + "abc-bc-ac-ab");
    assertThat(all).hasSize(3).allSatisfy(samples -> assertThat(samples.samples()).hasSize(3));
  }

  @Test
  void oneWrongAnswerAmongConcurrentRunsFailsTheSample() {
    AtomicInteger made = new AtomicInteger();
    Contender flaky =
        new Contender(
            "a",
            () -> {
              if (made.incrementAndGet() == 7) {
                throw new IOException("wrong");
              }
            });
    assertThatThrownBy(flaky.concurrent(20)::time).hasMessageContaining("wrong");
  }

  @Test
  void eachFormOfTheReportShowsAnIntervalAMissedTargetAndAnUnmeasuredRow() throws Exception {
    BenchmarkReport report = new BenchmarkReport();
    report.add(result(6, 4, RatioTarget.cost(1.2)));
    report.addUnmeasured("other", "its peer is absent");
    assertThat(report.table())
        .contains("1.5×", "1.5 to 3", "≤ 1.2×, missed", "other: its peer is absent");
    assertThat(BenchmarkContext.JSON.readTree(report.json()).at("/rows/0/met").asText())
        .isEqualTo("false");
    assertThat(BenchmarkContext.JSON.readTree(report.json()).at("/rows/0/interval").toString())
        .isEqualTo("[1.5,3.0]");
    assertThat(Chart.of(report.results())).contains("class='interval'");
    assertThat(
            DocumentBuilderFactory.newInstance()
                .newDocumentBuilder()
                .parse(new InputSource(new StringReader(Chart.of(report.results()))))
                .getDocumentElement()
                .getTextContent())
        .contains("a<b, beside peer", "1.5×");
  }
}
