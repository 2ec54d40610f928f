package aegis.workspace.staging;

import static java.util.Objects.requireNonNull;

import aegis.workspace.files.FileEntry;
import aegis.workspace.files.FileHelper;
import aegis.workspace.files.RawPath;
import aegis.workspace.staging.ApplyJournal.Operation;
import aegis.workspace.staging.ApplyJournal.Phase;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Writes staged changes to the real folders, all or none. It first copies every new file into a
 * scratch folder there, and then only renames. After a crash, {@link #recover} finishes an apply
 * that had begun to rename, and undoes any other.
 */
public final class ApplyTransaction {
  private final Path workspace;
  private final List<StagedFolder> folders;
  private final List<List<StagedFolder>> snapshots;
  private final FileHelper files;

  /** Moving a file changes the ctime under each of its names. */
  private final Set<Long> movedInodes = new HashSet<>();

  /**
   * Takes the folder for the journal, and the staged folders as they are now and in each snapshot.
   */
  public ApplyTransaction(
      Path workspace,
      List<StagedFolder> folders,
      List<List<StagedFolder>> snapshots,
      FileHelper files) {
    this.workspace = workspace;
    this.folders = folders;
    this.snapshots = snapshots;
    this.files = files;
  }

  public static boolean isUnfinished(Path workspace) {
    return Stream.of(Phase.values()).anyMatch(phase -> Files.exists(phase.file(workspace)));
  }

  /**
   * Applies changes. No sandbox may be using the volumes.
   *
   * @param isComplete whether these are all the changes, so that the volumes can be dropped
   */
  public void apply(List<StagedChange> changes, boolean isComplete) throws IOException {
    ApplyJournal journal = ApplyJournal.of(folders, changes, isComplete);
    journal.write(Phase.PREPARING.file(workspace));
    try {
      prepare(journal, changes);
      advance(Phase.PREPARING, Phase.COMMITTING);
      commitOrUndo(journal);
    } catch (IOException e) {
      if (Files.exists(Phase.PREPARING.file(workspace))) {
        cleanUp(journal, Phase.PREPARING);
      }
      throw e;
    }
    finish(journal, journal.operations());
  }

  /**
   * Completes or undoes an apply that was cut short. What the user has changed since stays staged.
   */
  public void recover() throws IOException {
    for (Phase phase : Phase.values()) {
      ApplyJournal journal = ApplyJournal.read(phase.file(workspace)).orElse(null);
      if (journal != null && phase == Phase.COMMITTING) {
        finish(journal, commit(journal));
      } else if (journal != null) {
        cleanUp(journal, phase);
      }
    }
  }

  private void prepare(ApplyJournal journal, List<StagedChange> changes) throws IOException {
    Map<Integer, FileEntry> roots = new HashMap<>();
    for (int index : usedFolders(journal)) {
      roots.put(index, folders.get(index).realRoot(files));
      files.makeFolder(folders.get(index).inReal(journal.scratch()), 0700);
    }
    for (Operation operation : journal.operations()) {
      StagedChange change = changes.get(operation.number());
      FileEntry owner =
          requireNonNull(change.before() == null ? roots.get(operation.folder()) : change.before());
      if (operation.adds() && operation.isFolder()) {
        files.makeFolder(fresh(journal, operation), 0700);
        files.setOwner(fresh(journal, operation), owner);
      } else if (operation.adds()) {
        files.install(change.staged(), fresh(journal, operation), owner);
      }
    }
    sync(journal);
  }

  private void commitOrUndo(ApplyJournal journal) throws IOException {
    try {
      List<Operation> done = commit(journal);
      for (Operation operation : journal.operations()) {
        if (done.size() <= operation.number() || !done.get(operation.number()).equals(operation)) {
          throw new IOException(real(operation) + " was changed during the apply. Try again");
        }
      }
    } catch (IOException e) {
      undo(journal);
      advance(Phase.COMMITTING, Phase.PREPARING);
      throw e;
    }
  }

  /** Returns the operations that are done, in order. It can be repeated from any point. */
  private List<Operation> commit(ApplyJournal journal) throws IOException {
    Set<Operation> blocked = new HashSet<>();
    // A folder goes after what it holds, and comes before it.
    for (Operation operation : reversed(journal.operations())) {
      if (operation.removes() && !operation.isReplacedInPlace() && !takeOut(journal, operation)) {
        blocked.add(operation);
      }
    }
    for (Operation operation : journal.operations()) {
      if (operation.isReplacedInPlace() && !takeOut(journal, operation)) {
        blocked.add(operation);
      }
      if (operation.adds() && !blocked.contains(operation) && !putIn(journal, operation)) {
        blocked.add(operation);
      }
    }
    List<Operation> done =
        journal.operations().stream().filter(each -> !blocked.contains(each)).toList();
    for (Operation operation : reversed(done)) {
      if (operation.isFolder() && isFolder(real(operation))) {
        files.setPermissions(real(operation), operation.after());
      }
    }
    return done;
  }

  /** Moves the real file aside, unless it is no longer the one that was compared. */
  private boolean takeOut(ApplyJournal journal, Operation operation) throws IOException {
    FileEntry now = files.stat(real(operation)).orElse(null);
    if (now == null || files.stat(old(journal, operation)).isPresent()) {
      return true;
    }
    boolean isAsCompared =
        operation.wasFolder()
            ? now.isFolder() && files.list(real(operation)).isEmpty()
            : now.changed() == operation.changed() || movedInodes.contains(now.inode());
    if (isAsCompared) {
      files.move(real(operation), old(journal, operation));
      movedInodes.add(now.inode());
    }
    return isAsCompared;
  }

  private boolean putIn(ApplyJournal journal, Operation operation) throws IOException {
    if (files.stat(fresh(journal, operation)).isEmpty()) {
      return true;
    }
    boolean isFree = isFolder(real(operation).parent()) && files.stat(real(operation)).isEmpty();
    if (isFree) {
      files.move(fresh(journal, operation), real(operation));
    }
    return isFree;
  }

  private void undo(ApplyJournal journal) throws IOException {
    for (Operation operation : reversed(journal.operations())) {
      if (operation.adds() && files.stat(fresh(journal, operation)).isEmpty()) {
        files.move(real(operation), fresh(journal, operation));
      }
    }
    for (Operation operation : journal.operations()) {
      if (files.stat(old(journal, operation)).isPresent()) {
        files.move(old(journal, operation), real(operation));
      }
      Optional<FileEntry> now = files.stat(real(operation));
      if (operation.wasFolder()
          && now.filter(it -> it.isFolder() && it.mode() != operation.before()).isPresent()) {
        files.setPermissions(real(operation), operation.before());
      }
    }
    refreshUndone(journal);
  }

  /**
   * A rename sets the ctime, which would make the next apply take the undo for the user's change.
   */
  private void refreshUndone(ApplyJournal journal) throws IOException {
    for (int index : usedFolders(journal)) {
      Baseline baseline = folders.get(index).baseline();
      for (Operation operation : journal.operations()) {
        Optional<FileEntry> now =
            operation.folder() == index ? files.stat(real(operation)) : Optional.empty();
        if (now.filter(entry -> movedInodes.contains(entry.inode())).isPresent()) {
          baseline.set(operation.path(), now);
        }
      }
      baseline.save();
    }
  }

  private void finish(ApplyJournal journal, List<Operation> done) throws IOException {
    sync(journal);
    for (int index = 0; index < folders.size(); index++) {
      int folder = index;
      List<Operation> own = done.stream().filter(each -> each.folder() == folder).toList();
      for (List<StagedFolder> snapshot : snapshots) {
        SnapshotKeeper.keep(snapshot.get(index), own, each -> old(journal, each), files);
      }
      if (journal.isComplete() && done.size() == journal.operations().size()) {
        folders.get(index).discard(files);
      } else if (folders.get(index).exists()) {
        SnapshotKeeper.recordApplied(folders.get(index), own, files);
      }
    }
    advance(Phase.COMMITTING, Phase.COMMITTED);
    cleanUp(journal, Phase.COMMITTED);
  }

  private void cleanUp(ApplyJournal journal, Phase phase) throws IOException {
    for (int index : usedFolders(journal)) {
      RawPath scratch = folders.get(index).inReal(journal.scratch());
      if (files.stat(scratch).isPresent()) {
        files.remove(scratch);
      }
    }
    Files.delete(phase.file(workspace));
  }

  private void advance(Phase from, Phase to) throws IOException {
    Files.move(from.file(workspace), to.file(workspace), StandardCopyOption.ATOMIC_MOVE);
    try (FileChannel folder = FileChannel.open(workspace)) {
      folder.force(true);
    }
  }

  private void sync(ApplyJournal journal) throws IOException {
    for (int index : usedFolders(journal)) {
      files.sync(folders.get(index).inReal(""));
    }
  }

  private static List<Integer> usedFolders(ApplyJournal journal) {
    return journal.operations().stream().map(Operation::folder).distinct().toList();
  }

  private boolean isFolder(RawPath path) throws IOException {
    return files.stat(path).filter(FileEntry::isFolder).isPresent();
  }

  private RawPath real(Operation operation) {
    return folders.get(operation.folder()).inReal(operation.path());
  }

  private RawPath fresh(ApplyJournal journal, Operation operation) {
    return folders.get(operation.folder()).inReal(journal.scratch() + "/new-" + operation.number());
  }

  private RawPath old(ApplyJournal journal, Operation operation) {
    return folders.get(operation.folder()).inReal(journal.scratch() + "/old-" + operation.number());
  }

  private static List<Operation> reversed(List<Operation> operations) {
    List<Operation> copy = new ArrayList<>(operations);
    Collections.reverse(copy);
    return copy;
  }
}
