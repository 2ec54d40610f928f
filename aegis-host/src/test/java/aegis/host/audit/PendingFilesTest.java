package aegis.host.audit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.LongRange;
import net.jqwik.api.constraints.Size;
import net.jqwik.api.lifecycle.AfterTry;
import net.jqwik.api.lifecycle.BeforeTry;

class PendingFilesTest {
  private Path folder;

  @BeforeTry
  void makeFolder() throws IOException {
    folder = Files.createTempDirectory("aegis-pending");
  }

  @AfterTry
  void removeFolder() throws IOException {
    for (Path file : PendingFiles.list(folder)) {
      Files.delete(file);
    }
    Files.delete(folder);
  }

  @Property(seed = "13", tries = 100)
  void savedRecordsAreReadBackWhateverTheirText(
      @ForAll @Size(min = 1, max = 5) List<String> texts,
      @ForAll @LongRange(max = 1L << 45) long millis)
      throws IOException {
    List<PendingRecord> records =
        texts.stream()
            .map(text -> new AuditEntry("refusal").put("tool", text + " \n\r\u2028"))
            .map(entry -> new PendingRecord(millis, "0a1b2c3d", entry.fields()))
            .toList();

    assertThat(PendingFiles.read(PendingFiles.save(folder, records))).contains(records);
  }

  @Property(seed = "13", tries = 100)
  void aDamagedFileGivesNoRecords(@ForAll byte[] damage) throws IOException {
    Path file = folder.resolve("damaged.pending");
    Files.writeString(file, "v1\n?" + new String(damage, UTF_8));

    assertThat(PendingFiles.read(file)).isEmpty();
  }

  @Example
  void version1IsReadAndALaterVersionIsLeftAlone() throws IOException {
    String line = "1767225600000 0a1b2c3d \"event\":\"revocation\",\"severed\":1\n";

    assertThat(PendingFiles.read(Files.writeString(folder.resolve("1.pending"), "v1\n" + line)))
        .contains(
            List.of(
                new PendingRecord(
                    1767225600000L, "0a1b2c3d", "\"event\":\"revocation\",\"severed\":1")));
    assertThat(PendingFiles.read(Files.writeString(folder.resolve("2.pending"), "v2\n" + line)))
        .isEmpty();
  }
}
