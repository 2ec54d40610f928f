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
 * Records a tool's changes in its write grants, to replay them in order on the host. A file gets
 * its final content at the first step that touches it, so a file that is renamed over another is
 * already complete.
 */
final class WriteJournal {
  private static final int SET_ID_BITS = 06000;
  private static final int OWNER_EXECUTE = 0100;

  private interface Operation {
    void run(Path path) throws IOException;
  }

  private record Step(Path path, Operation operation) {}

  private final StagingStore store;
  private final List<Step> steps = new ArrayList<>();
  private final Set<FileNode> written = new HashSet<>();
  private final Set<FileNode> unsearchableFolders = new HashSet<>();

  WriteJournal(StagingStore store) {
    this.store = store;
  }

  private void add(String path, Operation operation) throws ErrnoException {
    ErrnoException.require(
        path.getBytes(StandardCharsets.UTF_8).length < FileNode.PATH_MAX,
        ErrnoException.ENAMETOOLONG);
    store.reserveHeap(path);
    steps.add(new Step(Path.of(path), operation));
  }

  /** Adds a step for a staged node. Changes to a removed node are not replayed. */
  private void addFor(FileNode node, Operation operation) throws ErrnoException {
    if (node.isStaged() && !node.isRemoved()) {
      add(node.path(), operation);
    }
  }

  void created(DirectoryEntry created, FileNode node) throws ErrnoException {
    if (node.isStaged()) {
      int mode = node.mode();
      add(created.path(), path -> withPinnedParent(path, entry -> create(entry, path, node, mode)));
      written.add(node);
    }
  }

  void written(FileNode file) throws ErrnoException {
    if (file.isStaged() && !written.contains(file)) {
      addFor(file, path -> write(path, file.content()));
      written.add(file);
    }
  }

  void removed(DirectoryEntry entry) throws ErrnoException {
    addFor(entry.existing(), path -> withPinnedParent(path, Files::deleteIfExists));
  }

  void renamed(DirectoryEntry from, DirectoryEntry to) throws ErrnoException {
    if (from.existing().isStaged()) {
      Path source = Path.of(from.path());
      store.reserveHeap(from.path());
      add(
          to.path(),
          path ->
              withPinnedParent(
                  source,
                  old ->
                      withPinnedParent(
                          path, entry -> Files.move(old, entry, StandardCopyOption.ATOMIC_MOVE))));
    }
  }

  /**
   * Records a chmod. A tool that removes a folder's search permission can still work inside it
   * through a descriptor. Replay uses paths, so the host's folder stays searchable until the end.
   */
  void permissionsChanged(FileNode node, int permissions) throws ErrnoException {
    boolean blocksSearch =
        node.kind() == FileNode.Kind.FOLDER && (permissions & OWNER_EXECUTE) == 0;
    addFor(node, chmod(blocksSearch ? permissions | OWNER_EXECUTE : permissions));
    if (blocksSearch && node.isStaged()) {
      unsearchableFolders.add(node);
    }
  }

  private static Operation chmod(int mode) {
    return path -> withPinned(path, file -> Files.setPosixFilePermissions(file, permissions(mode)));
  }

  /** Returns the steps that finally remove search permission from folders, innermost first. */
  private List<Step> finalPermissionSteps() {
    List<Step> last = new ArrayList<>();
    for (FileNode folder : unsearchableFolders) {
      try {
        last.add(new Step(Path.of(folder.path()), chmod(folder.mode())));
      } catch (ErrnoException noPath) {
        // It was removed, or moved deeper than a path can name.
      }
    }
    last.sort(Comparator.comparing(Step::path).reversed());
    return last;
  }

  void timeChanged(FileNode node) throws ErrnoException {
    if (node.kind() != FileNode.Kind.LINK) {
      addFor(node, path -> withPinned(path, file -> setModifiedTime(file, node.modified())));
    }
  }

  /**
   * Applies the steps. Only one journal is replayed at a time, so no file mixes the writes of two
   * calls.
   */
  void replay() throws RungException {
    if (steps.isEmpty()) {
      return;
    }
    steps.addAll(finalPermissionSteps());
    synchronized (WriteJournal.class) {
      for (int done = 0; done < steps.size(); done++) {
        Step step = steps.get(done);
        try {
          step.operation().run(step.path());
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

  /**
   * Creates a node on the host. It is not an error if another call has created the same file or
   * folder.
   */
  private static void create(Path entry, Path path, FileNode node, int mode) throws IOException {
    FileAttribute<?> attribute = PosixFilePermissions.asFileAttribute(permissions(mode));
    try {
      switch (node.kind()) {
        case LINK -> Files.createSymbolicLink(entry, Path.of(node.target()));
        case FOLDER -> Files.createDirectory(entry, attribute);
        default -> {
          try (FileChannel file =
              FileChannel.open(
                  entry,
                  Set.of(StandardOpenOption.CREATE_NEW, openMode(node.content())),
                  attribute)) {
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

  private static OpenOption openMode(FileContent content) {
    return content.isOnlyAppended() ? StandardOpenOption.APPEND : StandardOpenOption.WRITE;
  }

  private static void write(Path path, FileContent content) throws IOException {
    if (!content.isChanged()) {
      return;
    }
    try (PinnedFile file = PinnedFile.at(path.toString());
        FileChannel target = HostFile.open(file, openMode(content))) {
      // Linux drops these bits when anyone but root writes.
      int mode = (int) Files.getAttribute(file.path(), "unix:mode");
      if ((mode & SET_ID_BITS) != 0 && CurrentProcess.uid() == 0) {
        Files.setPosixFilePermissions(file.path(), permissions(mode));
      }
      content.applyTo(target);
    }
  }

  /**
   * Uses {@code File}, which sets the time by path. {@code Files} opens the file, and that would
   * block on a FIFO.
   */
  private static void setModifiedTime(Path file, Instant time) throws IOException {
    if (!file.toFile().setLastModified(time.toEpochMilli())) {
      throw new IOException("its time cannot be set");
    }
  }

  private static void withPinned(Path path, Operation operation) throws IOException {
    try (PinnedFile file = PinnedFile.at(path.toString())) {
      operation.run(file.path());
    }
  }

  /**
   * Runs the operation on the path's last component, under its pinned parent. The operation must
   * not follow that component if it is a link.
   */
  private static void withPinnedParent(Path path, Operation operation) throws IOException {
    withPinned(
        Objects.requireNonNull(path.getParent()),
        folder -> operation.run(folder.resolve(Objects.requireNonNull(path.getFileName()))));
  }

  private static Set<PosixFilePermission> permissions(int mode) {
    StringBuilder letters = new StringBuilder();
    for (int bit = 0; bit < 9; bit++) {
      letters.append((mode & (0400 >> bit)) == 0 ? '-' : "rwx".charAt(bit % 3));
    }
    return PosixFilePermissions.fromString(letters.toString());
  }
}
