package aegis.rung.sel4.calls;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.linux.ScratchFolder;
import aegis.spi.FileGrant;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Map;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.Tag;

/**
 * Makes the same changes in a write grant and, through the host's kernel, in a reference folder.
 */
class LikeLinuxTest {
  enum Verb {
    REPLACE,
    APPEND,
    TRUNCATE,
    MKDIR,
    REMOVE,
    RENAME,
    SYMLINK
  }

  record Change(Verb verb, String path, String other) {}

  @Provide
  Arbitrary<List<Change>> changes() {
    Arbitrary<String> paths = Arbitraries.of("a", "b", "c", "a/a", "b/a", "b/b", "c/a", "b/b/a");
    return Combinators.combine(Arbitraries.of(Verb.class), paths, paths)
        .as(Change::new)
        .list()
        .ofMaxSize(40);
  }

  @Property(seed = "1", tries = 500)
  @Tag("slow")
  void theSameChangesSucceedAndReachTheHostOnlyAtTheCommit(@ForAll("changes") List<Change> changes)
      throws Exception {
    try (ScratchFolder scratch = ScratchFolder.in(Path.of("target").toRealPath())) {
      Path work = TestFolders.sample(scratch.path().resolve("work"));
      Path reference = TestFolders.sample(scratch.path().resolve("twin"));
      Map<String, String> before = TestFolders.contents(work);
      try (SyscallClient tool =
          new SyscallClient(work, scratch.path(), FileGrant.write(work.toString(), true))) {
        for (Change change : changes) {
          assertThat(succeeds(tool, change))
              .as("%s", change)
              .isEqualTo(succeeds(reference, change));
          Path read = reference.resolve(change.other());
          if (Files.isRegularFile(read)) {
            assertThat(tool.read(change.other())).isEqualTo(Files.readString(read));
          }
        }
        assertThat(TestFolders.contents(work)).isEqualTo(before);
        tool.commit();
      }
      assertThat(TestFolders.contents(work)).isEqualTo(TestFolders.contents(reference));
    }
  }

  private static boolean succeeds(SyscallClient tool, Change change) throws IOException {
    String path = change.path();
    return switch (change.verb()) {
      case REPLACE -> tool.write(path, SyscallClient.REPLACE, change.other()) > 0;
      case APPEND -> tool.write(path, SyscallClient.APPEND, change.other()) > 0;
      case TRUNCATE -> tool.call(45, path, 1) == 0;
      case MKDIR -> tool.mkdir(path) == 0;
      case REMOVE -> tool.unlink(path) == 0 || tool.rmdir(path) == 0;
      case RENAME -> tool.rename(path, change.other()) == 0;
      case SYMLINK -> tool.symlink(change.other(), path) == 0;
    };
  }

  private static boolean succeeds(Path reference, Change change) {
    Path path = reference.resolve(change.path());
    try {
      switch (change.verb()) {
        case REPLACE -> Files.writeString(path, change.other());
        case APPEND ->
            Files.writeString(
                path, change.other(), StandardOpenOption.CREATE, StandardOpenOption.APPEND);
        case TRUNCATE -> {
          try (FileChannel file = FileChannel.open(path, StandardOpenOption.WRITE)) {
            file.truncate(1);
          }
        }
        case MKDIR -> Files.createDirectory(path);
        case REMOVE -> Files.delete(path);
        case RENAME ->
            Files.move(path, reference.resolve(change.other()), StandardCopyOption.ATOMIC_MOVE);
        case SYMLINK -> Files.createSymbolicLink(path, Path.of(change.other()));
      }
      return true;
    } catch (IOException refused) {
      return false;
    }
  }
}
