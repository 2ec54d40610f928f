package aegis.workspace.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import aegis.api.Label;
import aegis.api.Limit;
import aegis.api.Limits;
import aegis.host.config.ConfigException;
import aegis.host.config.Tool;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import net.jqwik.api.Assume;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Chars;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class WorkspaceRecordTest {
  private static final WorkspaceFolder SAMPLE =
      WorkspaceFolder.in(Path.of("src/test/resources/version-1"), "old");

  @Test
  void aWorkspaceOfVersionOneKeepsItsMeaning() throws IOException {
    WorkspaceRecord record = WorkspaceRecord.read(SAMPLE);
    Tool tool = StoredTool.read(record.tool());

    assertThat(record.label()).isEqualTo(Label.of(Set.of("hr"), Set.of("network", "tool:dev")));
    assertThat(record.umask()).isEqualTo(022);
    assertThat(
            List.of(
                tool.rungs(),
                tool.required(),
                tool.readable(),
                tool.writable(),
                tool.hidden(),
                tool.home().orElseThrow(),
                tool.cwd(),
                tool.allowsTrace()))
        .hasToString(
            "[[gvisor, process], [terminals], [/opt/sdk], [/home/ann/out],"
                + " [/home/ann/project/.env], /home/ann/cache, /home/ann/project, true]");
    assertThat(
            List.of(
                tool.workspace().staged(),
                tool.workspace().published(),
                tool.network(),
                tool.cleared(),
                tool.refusedTaints(),
                tool.variables(),
                tool.options()))
        .hasToString(
            "[[/home/ann/project], [8080:80], [api.example.com:443], [hr], [mail],"
                + " {PATH=/usr/bin:/bin, TZ=UTC}, {gvisor={platform=ptrace}}]");
    assertThat(tool.limits())
        .isEqualTo(
            Limits.unset()
                .withTime(Duration.ofSeconds(5))
                .withMemory(256 << 20)
                .without(Limit.PROCESSES)
                .withCpus(0.5));
    assertThat(tool.workspace().disk()).hasValue(1 << 20);
    assertThat(tool.workspace().idle()).isEmpty();
    assertThat(tool.secrets().get(0).requests()).hasValue(5);
  }

  @Property(seed = "16")
  void aRecordThatIsCutOrHasLostAPartIsRefusedOrKeepsItsLabel(
      @ForAll @IntRange(max = 900) int start, @ForAll @IntRange(min = 1, max = 900) int length)
      throws IOException {
    String whole = Files.readString(SAMPLE.record());
    int from = Math.min(start, whole.length());
    int label = whole.indexOf("\"secrecy\"");
    // Nothing can notice a changed letter inside a tag.
    Assume.that(
        from + length < label
            || from > whole.indexOf("\"tool\"")
            || (from < label && from + length > whole.indexOf("\"tool\"")));
    WorkspaceFolder folder =
        new WorkspaceFolder("cut", Files.createDirectories(Path.of("target/cut")));
    Files.writeString(
        folder.record(),
        whole.substring(0, from) + whole.substring(Math.min(whole.length(), from + length)));

    try {
      assertThat(WorkspaceRecord.read(folder).label().secrecy()).containsExactly("hr");
    } catch (IOException refused) {
      assertThat(refused).hasMessageContaining("workspace.json");
    }
  }

  @Test
  void aLaterVersionIsRefusedWithTheFix(@TempDir Path path) throws IOException {
    WorkspaceFolder folder = new WorkspaceFolder("new", path);
    Files.writeString(folder.record(), "{\"version\": 2}");

    assertThatThrownBy(() -> WorkspaceRecord.read(folder)).hasMessageContaining("Upgrade Aegis");
  }

  @Property(seed = "16")
  void noNameLeadsOutOfThePrivateFolder(
      @ForAll @Chars({'a', '.', '/', '-', '\0', '\n'}) String name) {
    try {
      assertThat(
              WorkspaceFolder.in(Path.of("/state"), name).snapshot(name).normalize().getNameCount())
          .isEqualTo(4);
    } catch (ConfigException refused) {
      assertThat(refused).hasMessageContaining("Use up to 64 letters");
    }
  }
}
