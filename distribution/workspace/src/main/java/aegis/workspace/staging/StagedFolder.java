package aegis.workspace.staging;

import aegis.spi.Volume;
import aegis.workspace.files.FileEntry;
import aegis.workspace.files.FileHelper;
import aegis.workspace.files.RawPath;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/**
 * One real folder, and the volume that takes the writes to it. The volume is an overlay's upper
 * layer, or else a whole copy, where no overlay can be mounted.
 *
 * @param volume holds {@code baseline.json}, and either {@code upper} and {@code work} or {@code
 *     copy}. It is made when it is first needed, and so its absence means that nothing is staged.
 */
public record StagedFolder(Path real, Path volume) {
  public boolean exists() {
    return Files.isDirectory(volume);
  }

  boolean isCopy() {
    return Files.isDirectory(volume.resolve("copy"));
  }

  /** Returns where a relative path is in the real folder. */
  public RawPath inReal(String path) {
    return RawPath.of(real).resolve(path);
  }

  /** Returns the tree that the tool writes. */
  public RawPath tree() {
    return RawPath.of(volume.resolve(isCopy() ? "copy" : "upper"));
  }

  Baseline baseline() throws IOException {
    return Baseline.read(volume.resolve("baseline.json"));
  }

  FileEntry realRoot(FileHelper files) throws IOException {
    return files
        .stat(inReal(""))
        .filter(FileEntry::isFolder)
        .orElseThrow(
            () ->
                new IOException(
                    "the staged folder "
                        + real
                        + " is gone, or has been replaced by a link. Put it back"));
  }

  /**
   * Returns the volume for a sandbox, and makes it as needed.
   *
   * @param budget the most bytes that a copy may take
   * @param needsCopy whether the sandbox can have no overlay
   */
  public Volume prepare(FileHelper files, long budget, boolean needsCopy) throws IOException {
    int permissions = realRoot(files).permissions();
    if (needsCopy && exists() && !isCopy()) {
      if (!files.list(tree()).isEmpty()) {
        throw new IOException(
            "the changes to " + real + " were staged on another rung. Apply or discard them");
      }
      discard(files);
    }
    if (!exists()) {
      create(files, budget, needsCopy);
    }
    // A tool that had closed the top folder could not be started in it again.
    files.setPermissions(tree(), permissions);
    return isCopy()
        ? Volume.of(Volume.Kind.COPY, real.toString(), volume.resolve("copy").toString())
        : Volume.of(Volume.Kind.OVERLAY, real.toString(), volume.toString());
  }

  private void create(FileHelper files, long budget, boolean needsCopy) throws IOException {
    Path partial = volume.resolveSibling("partial");
    RawPath raw = RawPath.of(partial);
    files.remove(raw);
    for (String name : List.of("", "upper", "work")) {
      files.makeFolder(raw.resolve(name), 0700);
    }
    Baseline baseline = Baseline.empty(partial.resolve("baseline.json"));
    try {
      if (needsCopy || !files.canOverlay(inReal(""), raw)) {
        files.remove(raw.resolve("upper"));
        files.remove(raw.resolve("work"));
        recordAll(files, baseline, "");
        files.copy(inReal(""), raw.resolve("copy"), Optional.empty(), budget);
      }
      baseline.startNow();
      files.move(raw, RawPath.of(volume));
    } finally {
      files.remove(raw);
    }
  }

  private void recordAll(FileHelper files, Baseline baseline, String folder) throws IOException {
    for (FileEntry entry : files.list(inReal(folder)).values()) {
      String path = join(folder, entry.name());
      if (!entry.isSpecial()) {
        baseline.set(path, Optional.of(entry));
      }
      if (entry.isFolder()) {
        recordAll(files, baseline, path);
      }
    }
  }

  /**
   * Records the real files that the tool has covered so far. Otherwise, if the user removed one,
   * the tool's version would pass for a new file.
   */
  public void recordOriginals(FileHelper files) throws IOException {
    if (exists() && !isCopy()) {
      Baseline baseline = baseline();
      recordCovered(files, baseline, "");
      baseline.save();
    }
  }

  private void recordCovered(FileHelper files, Baseline baseline, String folder)
      throws IOException {
    for (FileEntry staged : files.list(tree().resolve(folder)).values()) {
      String path = join(folder, staged.name());
      FileEntry original = files.stat(inReal(path)).orElse(null);
      if (original != null) {
        baseline.addIfOriginal(path, original);
        if (original.isFolder() && staged.isFolder()) {
          recordCovered(files, baseline, path);
        }
      }
    }
  }

  /** Drops the staged changes, in one step. */
  public void discard(FileHelper files) throws IOException {
    RawPath trash = RawPath.of(volume.resolveSibling("partial"));
    files.remove(trash);
    if (exists()) {
      files.move(RawPath.of(volume), trash);
      files.remove(trash);
    }
  }

  static String join(String folder, String name) {
    return folder.isEmpty() ? name : folder + "/" + name;
  }
}
