package aegis.workspace.files;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FileHelperTest {
  private Path root;
  private RawPath raw;
  private FileHelper files;

  @BeforeEach
  void startHelper(@TempDir Path temporary) throws IOException {
    root = temporary.toRealPath();
    raw = RawPath.of(root);
    files = new NativePrograms(root).startFileHelper();
  }

  @AfterEach
  void stopHelper() {
    files.close();
  }

  private void shell(String script) throws IOException, InterruptedException {
    assertThat(new ProcessBuilder("bash", "-ec", script).directory(root.toFile()).start().waitFor())
        .isZero();
  }

  @Test
  void noLinkIsFollowedAndNoPipeIsWaitedFor() throws Exception {
    shell(
        "mkdir tree outside; echo text >outside/file; ln -s ../outside tree/folder; ln -s"
            + " ../outside/file tree/file; mkfifo tree/pipe");

    assertThat(files.read(raw.resolve("outside/file"), 9)).asString(UTF_8).isEqualTo("text\n");
    for (String path : List.of("tree/folder/file", "tree/file", "tree/pipe")) {
      assertThatThrownBy(() -> files.read(raw.resolve(path), 9))
          .isInstanceOf(FileHelperException.class);
    }
    assertThat(files.list(raw.resolve("tree/folder"))).isEmpty();
    files.copy(raw.resolve("tree"), raw.resolve("copy"), Optional.empty(), Long.MAX_VALUE);
    assertThat(root.resolve("copy/folder")).isSymbolicLink();
    files.remove(raw.resolve("tree"));
    assertThat(root.resolve("outside/file")).hasContent("text");
  }

  @Test
  @Tag("slow")
  void aTreeOfAnyDepthIsRefusedByNameAndCanBeRemoved() throws Exception {
    shell(
        "mkdir tree; cd tree; for i in $(seq 30); do p=$(printf 'd/%.0s' $(seq 100)); mkdir -p $p;"
            + " cd -P $p; done; chmod 0 .");

    assertThatThrownBy(() -> files.usage(raw.resolve("tree")))
        .hasMessageContaining("256 folders deep");
    files.remove(raw.resolve("tree"));
    assertThat(root.resolve("tree")).doesNotExist();
  }

  @Test
  void aCopyKeepsHolesSharesUnchangedFilesAndStopsAtItsBudget() throws Exception {
    shell(
        "mkdir tree; truncate -s 10G tree/sparse; head -c 1M /dev/zero >tree/same; echo 1"
            + " >tree/other");
    files.copy(raw.resolve("tree"), raw.resolve("first"), Optional.empty(), 2 << 20);
    shell("echo 2 >tree/other; touch -r first/other tree/other");

    files.copy(
        raw.resolve("tree"), raw.resolve("second"), Optional.of(raw.resolve("first")), 100 << 10);

    assertThat(root.resolve("second/sparse")).hasSize(10L << 30);
    assertThat(Files.isSameFile(root.resolve("first/same"), root.resolve("second/same"))).isTrue();
    assertThat(root.resolve("second/other")).hasContent("2");
    assertThatThrownBy(
            () ->
                files.copy(raw.resolve("tree"), raw.resolve("third"), Optional.empty(), 100 << 10))
        .hasMessageContaining("disk limit");
  }
}
