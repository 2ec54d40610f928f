package aegis.workspace.staging;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import aegis.workspace.files.FileHelper;
import aegis.workspace.files.NativePrograms;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The staged trees here are made by hand, as an overlay would leave them. */
class ApplyTransactionTest {
  private static final Map<String, String> BEFORE =
      Map.of(
          "kept",
          "same",
          "edited",
          "old",
          "gone/",
          "",
          "gone/file",
          "old",
          "becomes-folder",
          "old",
          "becomes-file/",
          "",
          "becomes-file/inner",
          "old");
  private static final Map<String, String> AFTER =
      Map.of(
          "kept",
          "same",
          "edited",
          "new",
          "added/",
          "",
          "added/file",
          "new",
          "becomes-folder/",
          "",
          "becomes-folder/inner",
          "new",
          "becomes-file",
          "new");

  private Path root;
  private FileHelper files;
  private Path workspace;
  private StagedFolder folder;

  @BeforeEach
  void startHelper(@TempDir Path temporary) throws IOException {
    root = temporary.toRealPath();
    files = new NativePrograms(root).startFileHelper();
  }

  @AfterEach
  void stopHelper() {
    files.close();
  }

  private void stage() throws IOException {
    workspace = Files.createTempDirectory(root, "case");
    folder = new StagedFolder(workspace.resolve("real"), workspace.resolve("volume"));
    write(folder.real(), BEFORE);
    Baseline baseline =
        Baseline.empty(Files.createDirectory(folder.volume()).resolve("baseline.json"));
    baseline.startNow();
    write(folder.volume().resolve("upper"), AFTER);
    files.makeWhiteout(folder.tree().resolve("gone"));
    folder.recordOriginals(files);
  }

  private static void write(Path top, Map<String, String> tree) throws IOException {
    for (Map.Entry<String, String> entry : new TreeMap<>(tree).entrySet()) {
      Path path = top.resolve(entry.getKey());
      if (entry.getKey().endsWith("/")) {
        Files.createDirectories(path);
      } else {
        Files.createDirectories(path.getParent());
        Files.writeString(path, entry.getValue());
      }
    }
  }

  private Map<String, String> real() throws IOException {
    Map<String, String> tree = new HashMap<>();
    try (Stream<Path> paths = Files.walk(folder.real())) {
      for (Path path : paths.skip(1).toList()) {
        boolean isFolder = Files.isDirectory(path);
        tree.put(
            folder.real().relativize(path) + (isFolder ? "/" : ""),
            isFolder ? "" : Files.readString(path));
      }
    }
    return tree;
  }

  private ApplyTransaction transaction(FileHelper helper) {
    return new ApplyTransaction(workspace, List.of(folder), List.of(), helper);
  }

  /** Returns a helper that dies after so many bytes of requests, as if the host had been killed. */
  private FileHelper dyingAfter(int bytes) throws IOException {
    Path script = workspace.resolve("dying");
    Files.writeString(
        script,
        "#!/bin/sh\nPATH=/usr/bin:/bin\ndd bs=1 count=%d | '%s'/file-helper-*\n"
            .formatted(bytes, root));
    return new FileHelper(
        Files.setPosixFilePermissions(script, PosixFilePermissions.fromString("rwx------")));
  }

  @Test
  @Tag("slow")
  void afterACrashAtAnyPointAllIsAppliedOrNothingIs() throws IOException {
    Set<Map<String, String>> recovered = new HashSet<>();
    boolean wasHalfApplied = false;
    for (int bytes = 0; ; bytes += 150) {
      stage();
      try (FileHelper dying = dyingAfter(bytes)) {
        transaction(dying).apply(ChangeFinder.find(folder, files), true);
        break;
      } catch (IOException crash) {
        Map<String, String> left = real();
        left.keySet().removeIf(name -> name.startsWith(".aegis-apply-"));
        wasHalfApplied |= !left.equals(BEFORE) && !left.equals(AFTER);
      }
      transaction(files).recover();

      assertThat(real()).as("after %d bytes", bytes).isIn(BEFORE, AFTER);
      assertThat(ApplyTransaction.isUnfinished(workspace)).isFalse();
      recovered.add(real());
      List<StagedChange> left = ChangeFinder.find(folder, files);
      assertThat(left).noneMatch(StagedChange::isConflict);
      transaction(files).apply(left, true);
      assertThat(real()).isEqualTo(AFTER);
    }
    assertThat(real()).isEqualTo(AFTER);
    assertThat(recovered).hasSize(2);
    assertThat(wasHalfApplied).isTrue();
  }

  @Test
  void aFileThatAppearsDuringTheApplyIsKeptAndAllElseIsUndone() throws IOException {
    stage();
    List<StagedChange> changes = ChangeFinder.find(folder, files);
    Files.writeString(folder.real().resolve("gone/late"), "mine");

    assertThatThrownBy(() -> transaction(files).apply(changes, true))
        .hasMessageContaining("was changed during the apply");

    assertThat(real())
        .containsAllEntriesOf(BEFORE)
        .containsEntry("gone/late", "mine")
        .hasSize(BEFORE.size() + 1);
    assertThat(ChangeFinder.find(folder, files))
        .filteredOn(StagedChange::isConflict)
        .map(StagedChange::path)
        .containsExactly("gone/late");
  }

  @Test
  void aFolderThatBecomesALinkDuringTheApplyIsNotFollowed() throws IOException {
    stage();
    List<StagedChange> changes = ChangeFinder.find(folder, files);
    Path outside = Files.move(folder.real().resolve("gone"), workspace.resolve("outside"));
    Files.createSymbolicLink(folder.real().resolve("gone"), outside);

    assertThatThrownBy(() -> transaction(files).apply(changes, true))
        .isInstanceOf(IOException.class);

    assertThat(outside.resolve("file")).hasContent("old");
    assertThat(folder.real().resolve("edited")).hasContent("old");
  }

  @Test
  void noSetIdBitOrPipeIsCarriedOver() throws IOException, InterruptedException {
    stage();
    Path upper = folder.volume().resolve("upper");
    Files.setAttribute(upper.resolve("edited"), "unix:mode", 06755);
    assertThat(new ProcessBuilder("mkfifo", upper.resolve("pipe").toString()).start().waitFor())
        .isZero();

    transaction(files).apply(ChangeFinder.find(folder, files), true);

    assertThat(real()).isEqualTo(AFTER);
    assertThat((int) Files.getAttribute(folder.real().resolve("edited"), "unix:mode") & 07777)
        .isEqualTo(0755);
  }
}
