package aegis.rung.sel4.files;

import aegis.linux.CurrentProcess;
import aegis.linux.PinnedFile;
import aegis.spi.RungException;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;

/**
 * What a tool did in its write grants, to be done again on the host, in order. A file gets its last
 * content at the first step that touches it, so one that is renamed over another arrives whole.
 */
final class WriteJournal {
  private static final int SET_ID_BITS = 06000;
  private static final int OWNER_MAY_ENTER = 0100;

  private interface Deed {
    void run(Path path) throws IOException;
  }

  private record Step(Path path, Deed deed) {}

  private final StagingStore store;
  private final List<Step> steps = new ArrayList<>();
  private final Set<FileNode> written = new HashSet<>();
  private final Set<FileNode> shut = new HashSet<>();

  WriteJournal(StagingStore store) {
    this.store = store;
  }

  private void add(String path, Deed deed) throws ErrnoException {
    ErrnoException.require(
        path.getBytes(StandardCharsets.UTF_8).length < FileNode.PATH_MAX,
        ErrnoException.ENAMETOOLONG);
    store.takeHeap(path);
    steps.add(new Step(Path.of(path), deed));
  }

  /** A node that has lost its name is no longer the host's business. */
  private void addFor(FileNode node, Deed deed) throws ErrnoException {
    if (node.isStaged() && !node.isRemoved()) {
      add(node.path(), deed);
    }
  }

  void created(DirectoryEntry place, FileNode node) throws ErrnoException {
    if (node.isStaged()) {
      int mode = node.mode();
      add(place.path(), path -> inFolder(path, entry -> create(entry, path, node, mode)));
      written.add(node);
    }
  }

  void written(FileNode file) throws ErrnoException {
    if (file.isStaged() && !written.contains(file)) {
      addFor(file, path -> write(path, file.content()));
      written.add(file);
    }
  }

  void removed(DirectoryEntry place) throws ErrnoException {
    addFor(place.existing(), path -> inFolder(path, Files::deleteIfExists));
  }

  void renamed(DirectoryEntry from, DirectoryEntry to) throws ErrnoException {
    if (from.existing().isStaged()) {
      Path source = Path.of(from.path());
      store.takeHeap(from.path());
      add(
          to.path(),
          path ->
              inFolder(
                  source,
                  old ->
                      inFolder(
                          path, entry -> Files.move(old, entry, StandardCopyOption.ATOMIC_MOVE))));
    }
  }

  /**
   * A tool that shuts a folder can still work inside it, by a descriptor. The steps go by paths, so
   * on the host the folder stays open until the last one.
   */
  void permitted(FileNode node, int permissions) throws ErrnoException {
    boolean shuts = node.kind() == FileNode.Kind.FOLDER && (permissions & OWNER_MAY_ENTER) == 0;
    addFor(node, permitting(shuts ? permissions | OWNER_MAY_ENTER : permissions));
    if (shuts && node.isStaged()) {
      shut.add(node);
    }
  }

  private static Deed permitting(int mode) {
    return path -> pinned(path, file -> Files.setPosixFilePermissions(file, permissions(mode)));
  }

  /** Inner folders come first. */
  private List<Step> shutting() {
    List<Step> last = new ArrayList<>();
    for (FileNode folder : shut) {
      try {
        last.add(new Step(Path.of(folder.path()), permitting(folder.mode())));
      } catch (ErrnoException nameless) {
        // It was removed, or moved deeper than a path can name.
      }
    }
    last.sort(Comparator.comparing(Step::path).reversed());
    return last;
  }

  void dated(FileNode node) throws ErrnoException {
    if (node.kind() != FileNode.Kind.LINK) {
      addFor(node, path -> pinned(path, file -> date(file, node.modified())));
    }
  }

  /** Calls that end together take turns, so that no file is a mix of two. */
  void replay() throws RungException {
    if (steps.isEmpty()) {
      return;
    }
    steps.addAll(shutting());
    synchronized (WriteJournal.class) {
      for (int done = 0; done < steps.size(); done++) {
        Step step = steps.get(done);
        try {
          step.deed().run(step.path());
        } catch (IOException e) {
          throw new RungException(
              "the tool completed, but only %d of its %d changes were applied, since %s could not be changed (%s)"
                  .formatted(
                      done,
                      steps.size(),
                      step.path(),
                      e instanceof FileSystemException known && known.getReason() != null
                          ? known.getReason()
                          : e),
              "Check that the disk has room, and that nothing else changes the grant during a call",
              e);
        }
      }
    }
  }

  /** Another call may have made the same file or folder meanwhile, which is no fault. */
  private static void create(Path entry, Path path, FileNode node, int mode) throws IOException {
    FileAttribute<?> permitted = PosixFilePermissions.asFileAttribute(permissions(mode));
    try {
      switch (node.kind()) {
        case LINK -> Files.createSymbolicLink(entry, Path.of(node.target()));
        case FOLDER -> Files.createDirectory(entry, permitted);
        default -> {
          try (FileChannel file =
              FileChannel.open(
                  entry,
                  Set.of(StandardOpenOption.CREATE_NEW, writing(node.content())),
                  permitted)) {
            node.content().applyTo(file);
          }
        }
      }
    } catch (FileAlreadyExistsException e) {
      if (node.kind() == FileNode.Kind.FILE) {
        write(path, node.content());
      } else if (node.kind() == FileNode.Kind.LINK
          || !Files.isDirectory(entry, LinkOption.NOFOLLOW_LINKS)) {
        throw e;
      }
    }
  }

  private static OpenOption writing(FileContent content) {
    return content.isOnlyAppended() ? StandardOpenOption.APPEND : StandardOpenOption.WRITE;
  }

  private static void write(Path path, FileContent content) throws IOException {
    if (!content.isChanged()) {
      return;
    }
    try (PinnedFile file = PinnedFile.at(path.toString());
        FileChannel target = HostFile.open(file, writing(content))) {
      // Linux drops these bits when anyone but root writes.
      int mode = (int) Files.getAttribute(file.path(), "unix:mode");
      if ((mode & SET_ID_BITS) != 0 && CurrentProcess.uid() == 0) {
        Files.setPosixFilePermissions(file.path(), permissions(mode));
      }
      content.applyTo(target);
    }
  }

  /**
   * File's own method sets the time by path. That of Files opens the file, which a FIFO would hang.
   */
  private static void date(Path file, Instant time) throws IOException {
    if (!file.toFile().setLastModified(time.toEpochMilli())) {
      throw new IOException("its time cannot be set");
    }
  }

  private static void pinned(Path path, Deed deed) throws IOException {
    try (PinnedFile file = PinnedFile.at(path.toString())) {
      deed.run(file.path());
    }
  }

  /** Gives the deed a way to the path's last name, which it must not follow if it is a link. */
  private static void inFolder(Path path, Deed deed) throws IOException {
    pinned(
        Objects.requireNonNull(path.getParent()),
        folder -> deed.run(folder.resolve(Objects.requireNonNull(path.getFileName()))));
  }

  private static Set<PosixFilePermission> permissions(int mode) {
    StringBuilder letters = new StringBuilder();
    for (int bit = 0; bit < 9; bit++) {
      letters.append((mode & (0400 >> bit)) == 0 ? '-' : "rwx".charAt(bit % 3));
    }
    return PosixFilePermissions.fromString(letters.toString());
  }
}
