package aegis.workspace.staging;

import aegis.workspace.files.FileEntry;
import aegis.workspace.files.FileHelper;
import aegis.workspace.files.FileHelperException;
import aegis.workspace.files.RawPath;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Compares a staged tree with its real folder. With an overlay, it visits only what was written.
 */
public final class ChangeFinder {
  private final StagedFolder folder;
  private final FileHelper files;
  private final Baseline baseline;
  private final RawPath tree;
  private final boolean isCopy;
  private final List<StagedChange> changes = new ArrayList<>();

  private ChangeFinder(StagedFolder folder, FileHelper files) throws IOException {
    this.folder = folder;
    this.files = files;
    baseline = folder.baseline();
    tree = folder.tree();
    isCopy = folder.isCopy();
  }

  /** Returns the changes, with each folder directly before those inside it. */
  public static List<StagedChange> find(StagedFolder folder, FileHelper files) throws IOException {
    if (!folder.exists()) {
      return List.of();
    }
    folder.realRoot(files);
    ChangeFinder finder = new ChangeFinder(folder, files);
    finder.compareFolders("", true, true, finder.isCopy);
    return finder.changes;
  }

  /** With {@code isWhole}, a name that the staged folder lacks is deleted. */
  private void compareFolders(String parent, boolean inReal, boolean inStaged, boolean isWhole)
      throws IOException {
    Map<String, FileEntry> staged = inStaged ? files.list(tree.resolve(parent)) : Map.of();
    Map<String, FileEntry> real = inReal && isWhole ? files.list(folder.inReal(parent)) : Map.of();
    Set<String> names = new TreeSet<>(staged.keySet());
    names.addAll(real.keySet());
    for (String name : names) {
      String path = StagedFolder.join(parent, name);
      FileEntry before =
          inReal && !isWhole ? files.stat(folder.inReal(path)).orElse(null) : real.get(name);
      FileEntry after = staged.get(name);
      // A copy never had the real folder's sockets, nor what the user has added since.
      boolean wasNeverCopied =
          isCopy && inStaged && after == null && baseline.stamp(path).isEmpty();
      if (!wasNeverCopied) {
        compare(path, before, after == null || after.isSpecial() ? null : after, isWhole);
      }
    }
  }

  private void compare(
      String path, @Nullable FileEntry before, @Nullable FileEntry after, boolean isWhole)
      throws IOException {
    boolean wasFolder = before != null && before.isFolder();
    boolean isFolder = after != null && after.isFolder();
    boolean isConflict = baseline.isChanged(path, before);
    int index = changes.size();
    boolean isUntouched = after != null && isUntouched(path, after, isConflict);
    boolean differs = !isUntouched && !areSame(path, before, after);
    if (isFolder || (wasFolder && differs)) {
      boolean isOpaque = after != null && after.isOpaque();
      compareFolders(path, wasFolder, isFolder, isWhole || !isFolder || isOpaque);
    }
    // If the user has removed a folder in which the tool has since worked, it must come back.
    if (differs || (isFolder && !wasFolder && changes.size() > index)) {
      changes.add(index, new StagedChange(folder, path, before, after, isConflict));
    }
  }

  /** Tells whether a staged file is only a copy of the original, whatever has become of that. */
  private boolean isUntouched(String path, FileEntry after, boolean realHasChanged) {
    return baseline.stamp(path).filter(stamp -> stamp.isCopiedBy(after)).isPresent()
        && (realHasChanged || (isCopy && baseline.isOlder(after)));
  }

  private boolean areSame(String path, @Nullable FileEntry before, @Nullable FileEntry after)
      throws IOException {
    if (before == null || after == null) {
      return before == null && after == null;
    }
    if ((before.mode() & FileEntry.TYPE) != (after.mode() & FileEntry.TYPE)
        || before.permissions() != after.permissions()) {
      return false;
    }
    if (!after.isFile()) {
      return before.target().equals(after.target());
    }
    try {
      return before.size() == after.size()
          && files.haveSameBytes(folder.inReal(path), tree.resolve(path));
    } catch (FileHelperException e) {
      if (e.isMissing()) {
        return false;
      }
      throw e;
    }
  }
}
