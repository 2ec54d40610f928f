package aegis.e2e.report;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.Distribution;
import aegis.e2e.fixture.User;
import aegis.e2e.fixture.UserWorkspace;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The list with which {@code ./verify} ends. */
class NotRunReportIT {
  private static final FileTime START = FileTime.fromMillis(60_000);
  private static final String DISABLED =
      """
      <testsuite><testcase classname="a.UnitTest"><skipped message="no clang"/></testcase></testsuite>
      """;

  private UserWorkspace here;

  @BeforeEach
  void enterWorkspace() throws IOException {
    here = UserWorkspace.of(User.BUILDER);
  }

  private void recordEveryRungBut(String missing, String more) throws IOException {
    here.write(
        "target/" + NotRunReport.RECORDS,
        NotRunReport.SHIPPED_RUNGS.stream()
            .filter(rung -> !rung.equals(missing))
            .map(rung -> NotRunReport.RAN + rung + "\n")
            .collect(Collectors.joining("", "", more)));
  }

  @Test
  void itListsRungsOmissionsAndTheSkipsOfUnitAndEndToEndTests() throws IOException {
    recordEveryRungBut("sel4", NotRunReport.NOT_RUN + "half of the kit\n");
    here.write("one/target/surefire-reports/TEST-a.UnitTest.xml", DISABLED);
    here.write(
        "two/target/failsafe-reports/TEST-b.WholeIT.xml",
        """
        <testsuite>
          <testcase classname="b.WholeIT" name="passes"/>
          <testcase classname="b.WholeIT[1]"><skipped message="no clang"/></testcase>
          <testcase classname="b.WholeIT[2]"><skipped message="no clang"/></testcase>
          <testcase classname="b.WholeIT"><skipped type="org.opentest4j.TestAbortedException"
            ><![CDATA[org.opentest4j.TestAbortedException: Assumption failed: no <SDK>
              at b.WholeIT]]></skipped></testcase>
        </testsuite>
        """);
    assertThat(NotRunReport.of(here.folder(), START, List.of("shellcheck")))
        .isEqualTo(
            """
            Not run live:
              - rung sel4: no test passed on it
              - half of the kit
              - shellcheck
              - no <SDK> (skipped: 1 in WholeIT)
              - no clang (skipped: 1 in UnitTest, 2 in WholeIT)
            """);
  }

  @Test
  void runFromSourceItSaysThatTheListIsEmptyAndIgnoresAnEarlierBuild() throws IOException {
    Path old = here.write("target/surefire-reports/TEST-a.UnitTest.xml", DISABLED);
    Files.setLastModifiedTime(old, FileTime.fromMillis(0));
    Files.setLastModifiedTime(here.write("start", ""), START);
    recordEveryRungBut("", "");
    Path source =
        Distribution.CHECKOUT.resolve(
            "distribution/assembly/src/test/java/aegis/e2e/report/NotRunReport.java");
    here.command(System.getProperty("java.home") + "/bin/java", source.toString(), ".", "start")
        .run()
        .assertPrinted("Not run live: nothing\n");
  }

  @Test
  void itKnowsEveryShippedRung() throws IOException {
    assertThat(here.reports())
        .extracting(report -> report.path("name").asText())
        .containsExactlyInAnyOrderElementsOf(NotRunReport.SHIPPED_RUNGS);
  }
}
