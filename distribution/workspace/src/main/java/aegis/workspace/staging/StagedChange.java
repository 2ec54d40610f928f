package aegis.workspace.staging;

import aegis.workspace.files.FileEntry;
import aegis.workspace.files.RawPath;
import org.jspecify.annotations.Nullable;

/**
 * One file, link or folder that differs between a staged tree and the real folder.
 *
 * @param path relative to the folder, in the form of {@link RawPath}
 * @param before the real file, if there is one
 * @param after the staged file, if there is one
 * @param isConflict whether the user has changed the real file too
 */
public record StagedChange(
    StagedFolder folder,
    String path,
    @Nullable FileEntry before,
    @Nullable FileEntry after,
    boolean isConflict) {
  public RawPath real() {
    return folder.inReal(path);
  }

  public RawPath staged() {
    return folder.tree().resolve(path);
  }

  public boolean wasFolder() {
    return before != null && before.isFolder();
  }

  public boolean isFolder() {
    return after != null && after.isFolder();
  }

  /** Tells whether another change lies inside this one's folder. */
  public boolean holds(StagedChange other) {
    return folder.equals(other.folder) && other.path.startsWith(path + "/");
  }
}
