package aegis.rung.sel4.calls;

import static aegis.rung.sel4.calls.SyscallClient.APPEND;
import static aegis.rung.sel4.calls.SyscallClient.AT_FDCWD;
import static aegis.rung.sel4.calls.SyscallClient.REPLACE;
import static aegis.rung.sel4.calls.SyscallClient.error;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import aegis.rung.sel4.files.ErrnoException;
import aegis.spi.FileGrant;
import aegis.spi.RungException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A tool that may write {@code work}, except for {@code work/kept}, and sees no {@code secret}. */
class GrantsTest {
  @TempDir Path cache;
  private Path work;
  private Path secret;
  private SyscallClient tool;

  @BeforeEach
  void start(@TempDir Path folder) throws IOException {
    work = TestFolders.sample(folder.toRealPath().resolve("work"));
    secret = TestFolders.sample(work.resolveSibling("secret"));
    Path kept = TestFolders.sample(work.resolve("kept"));
    tool =
        new SyscallClient(
            work,
            cache,
            FileGrant.write(work.toString(), true),
            FileGrant.read(kept.toString(), true));
  }

  @AfterEach
  void noCopyIsLeft() throws IOException {
    tool.close();
    assertThat(cache).isEmptyDirectory();
  }

  @Test
  void noLinkOrDotsLeadOutOfTheGrants() throws IOException {
    Files.createSymbolicLink(work.resolve("out"), secret);
    Files.createSymbolicLink(work.resolve("in"), work.resolve("b"));
    assertThat(tool.read("in/a")).isEqualTo("inner");
    assertThat(tool.read("../work/a")).isEqualTo("outer");
    for (String path : new String[] {"out/a", "../secret/a", secret + "/a"}) {
      assertThat(tool.read(path)).isEqualTo(error(ErrnoException.ENOENT));
    }
  }

  @Test
  void changesInsideAFolderWithoutSearchPermissionAreCommitted() throws Exception {
    long file = tool.open("b/a", APPEND);
    assertThat(tool.call(53, AT_FDCWD, "b", 0600)).isZero();
    assertThat(tool.call(52, file, 0400)).isZero();
    assertThat(tool.call(53, AT_FDCWD, ".", 0400)).isZero();

    tool.commit();

    for (String name : new String[] {"", "b", "b/a"}) {
      assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(work.resolve(name))))
          .isEqualTo(name.equals("b") ? "rw-------" : "r--------");
      Files.setPosixFilePermissions(
          work.resolve(name), PosixFilePermissions.fromString("rwx------"));
    }
  }

  @Test
  void aReadGrantInsideAWriteGrantCannotBeChangedOrMoved() throws IOException {
    assertThat(tool.write("kept/a", APPEND, "x")).isEqualTo(-ErrnoException.EROFS);
    assertThat(tool.unlink("kept/a")).isEqualTo(-ErrnoException.EROFS);
    assertThat(tool.call(53, AT_FDCWD, "kept/a", 0777)).isEqualTo(-ErrnoException.EROFS);
    assertThat(tool.rename("kept", "moved")).isEqualTo(-ErrnoException.EBUSY);
    assertThat(tool.rename("kept/a", "moved")).isEqualTo(-ErrnoException.EXDEV);
    assertThat(tool.rename("b", "moved")).isZero();
  }

  @Test
  void aFolderThatBecomesALinkBeforeTheCommitIsNotFollowed() throws Exception {
    tool.write("first", REPLACE, "x");
    tool.write("b/a", REPLACE, "x");
    Files.move(work.resolve("b"), work.resolve("old"));
    Files.createSymbolicLink(work.resolve("b"), secret);
    assertThatThrownBy(tool::commit)
        .isInstanceOf(RungException.class)
        .hasMessageContaining("only 1 of its 2 changes");
    assertThat(secret.resolve("a")).hasContent("outer");
  }

  @Test
  void anAppendKeepsWhatOthersAppendedMeanwhile() throws Exception {
    tool.write("a", APPEND, ", ours");
    Files.writeString(work.resolve("a"), "outer, theirs");
    tool.commit();
    assertThat(work.resolve("a")).hasContent("outer, theirs, ours");
  }

  @Test
  void aToolSetsPermissionsButNoSetUidBit() throws Exception {
    assertThat(tool.call(53, AT_FDCWD, "a", 06750)).isZero();
    tool.commit();
    assertThat(Files.getAttribute(work.resolve("a"), "unix:mode")).isEqualTo(0100750);
  }

  @Test
  void filesHoldNoMoreThanTheMemoryLimitUntilOneIsRemoved() throws IOException {
    tool.write("/tmp/large", REPLACE, "");
    assertThat(tool.call(45, "/tmp/large", 16 << 20)).isZero();
    assertThat(tool.write("new", REPLACE, "x")).isEqualTo(-ErrnoException.ENOSPC);
    assertThat(tool.unlink("/tmp/large")).isZero();
    assertThat(tool.write("new", REPLACE, "x")).isOne();
  }

  @Test
  void descriptorsRunOut() throws IOException {
    for (int descriptor = 3; descriptor < DescriptorTable.MAX_DESCRIPTORS; descriptor++) {
      assertThat(tool.open("a", 0)).isEqualTo(descriptor);
    }
    assertThat(tool.open("a", 0)).isEqualTo(-ErrnoException.EMFILE);
  }

  @Test
  void aLoopOfLinksEnds() throws IOException {
    assertThat(tool.symlink("loop", "loop")).isZero();
    assertThat(tool.read("loop")).isEqualTo(error(ErrnoException.ELOOP));
  }

  @Test
  void theKernelsOwnFilesCannotBeGranted() {
    assertThatThrownBy(() -> new SyscallClient(work, cache, FileGrant.read("/proc", true)))
        .hasMessageContaining("/proc is not an ordinary file or folder");
  }
}
