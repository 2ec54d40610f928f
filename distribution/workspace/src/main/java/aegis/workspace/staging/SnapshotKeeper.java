package aegis.workspace.staging;

import aegis.workspace.files.FileEntry;
import aegis.workspace.files.FileHelper;
import aegis.workspace.files.RawPath;
import aegis.workspace.staging.ApplyJournal.Operation;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/**
 * Keeps a snapshot's files as they were when the real folder changes under it by an apply.
 * Restoring the snapshot then stages the undoing of that apply. Each step can be repeated after a
 * crash.
 */
final class SnapshotKeeper {
  private SnapshotKeeper() {}

  /** Takes the applied operations in order, and where the file is that each one replaced. */
  static void keep(
      StagedFolder snapshot,
      List<Operation> applied,
      Function<Operation, RawPath> old,
      FileHelper files)
      throws IOException {
    if (!snapshot.isCopy()) {
      for (Operation operation : applied) {
        cover(snapshot, operation, old.apply(operation), files);
      }
    }
    recordApplied(snapshot, applied, files);
  }

  /** Records that the real files are now the applied ones, which is no change of the user's. */
  static void recordApplied(StagedFolder folder, List<Operation> applied, FileHelper files)
      throws IOException {
    Baseline baseline = folder.baseline();
    for (Operation operation : applied) {
      baseline.set(operation.path(), files.stat(folder.inReal(operation.path())));
    }
    baseline.save();
  }

  private static void cover(
      StagedFolder snapshot, Operation operation, RawPath old, FileHelper files)
      throws IOException {
    if (!showsRealFolder(snapshot, operation.path(), files)) {
      return;
    }
    RawPath path = snapshot.tree().resolve(operation.path());
    FileEntry own = files.stat(path).orElse(null);
    if (own != null) {
      if (own.isFolder() && !operation.wasFolder()) {
        files.makeOpaque(path);
      }
    } else if (operation.before() == 0) {
      files.makeWhiteout(path);
    } else if (operation.wasFolder()) {
      files.makeFolder(path, operation.before());
    } else if (files.stat(old).isPresent()) {
      RawPath partial = RawPath.of(snapshot.volume().resolve("partial"));
      files.remove(partial);
      files.copy(old, partial, Optional.empty(), Long.MAX_VALUE);
      if (files.stat(partial).isPresent()) {
        files.move(partial, path);
      }
    }
  }

  /** Tells whether the real files beside a path show through, and makes the folders on the way. */
  private static boolean showsRealFolder(StagedFolder snapshot, String path, FileHelper files)
      throws IOException {
    for (int slash = path.indexOf('/'); slash >= 0; slash = path.indexOf('/', slash + 1)) {
      String folder = path.substring(0, slash);
      FileEntry own = files.stat(snapshot.tree().resolve(folder)).orElse(null);
      if (own == null) {
        int permissions =
            files.stat(snapshot.inReal(folder)).map(FileEntry::permissions).orElse(0755);
        files.makeFolder(snapshot.tree().resolve(folder), permissions);
      } else if (!own.isFolder() || own.isOpaque()) {
        return false;
      }
    }
    return true;
  }
}
