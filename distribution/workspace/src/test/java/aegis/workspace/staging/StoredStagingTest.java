package aegis.workspace.staging;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The files with which release 0.2.0 notices conflicts, and finishes an apply that was killed. */
class StoredStagingTest {
  private static final String BASELINE =
      """
      {"version":1,"since":1798716587975608462,"files":{"src/a":[33188,6,1700,42,1800]}}\
      """;

  private static final String JOURNAL =
      """
      {"version":1,"scratch":".aegis-apply-00ff","complete":true,\
      "operations":[[1,"src/a",33188,1800,33261]]}\
      """;

  @Test
  void aBaselineOfVersion1IsReadAndWrittenAsItWas(@TempDir Path folder) throws IOException {
    Path file = Files.writeString(folder.resolve("baseline.json"), BASELINE);

    Baseline baseline = Baseline.read(file);
    baseline.set("absent", Optional.empty());
    baseline.save();

    assertThat(baseline.stamp("src/a")).contains(new Baseline.Stamp(0100644, 6, 1700, 42, 1800));
    assertThat(file).hasContent(BASELINE);
  }

  @Test
  void aJournalOfVersion1IsReadAndWrittenAsItWas(@TempDir Path folder) throws IOException {
    Path file = Files.writeString(folder.resolve("apply-committing.json"), JOURNAL);

    ApplyJournal journal =
        ApplyJournal.read(ApplyJournal.Phase.COMMITTING.file(folder)).orElseThrow();
    journal.write(file);

    assertThat(journal.operations())
        .containsExactly(new ApplyJournal.Operation(0, 1, "src/a", 0100644, 1800, 0100755));
    assertThat(file).hasContent(JOURNAL);
  }
}
