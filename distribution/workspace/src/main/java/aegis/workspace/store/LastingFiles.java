package aegis.workspace.store;

import aegis.host.config.ConfigException;
import aegis.spi.SandboxSpec;
import aegis.spi.Volume;
import aegis.workspace.files.FileEntry;
import aegis.workspace.files.FileHelper;
import aegis.workspace.files.FileHelperException;
import aegis.workspace.files.RawPath;
import aegis.workspace.staging.ApplyTransaction;
import aegis.workspace.staging.StagedFolder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * A workspace's files, and its snapshots of them. A snapshot is a copy of what the tool has
 * written: its home, its /tmp and its staged changes. Each operation takes effect by one rename.
 */
public final class LastingFiles {
  private static final int MAX_SNAPSHOTS = 256;
  private static final String HOME = SandboxSpec.builder().build().home();

  private final WorkspaceFolder folder;
  private final List<Path> staged;

  public LastingFiles(WorkspaceFolder folder, List<Path> staged) {
    this.folder = folder;
    this.staged = staged;
  }

  public List<StagedFolder> staged() {
    return stagedIn(folder.files());
  }

  private List<StagedFolder> stagedIn(Path files) {
    return IntStream.range(0, staged.size())
        .mapToObj(index -> new StagedFolder(staged.get(index), files.resolve("staged-" + index)))
        .toList();
  }

  public ApplyTransaction transaction(FileHelper helper) {
    List<List<StagedFolder>> snapshots =
        folder.snapshots().stream().map(tag -> stagedIn(folder.snapshot(tag))).toList();
    return new ApplyTransaction(folder.path(), staged(), snapshots, helper);
  }

  /** Completes or undoes whatever a crash or a failure has cut short. */
  public void recover(FileHelper helper) throws IOException {
    if (!Files.exists(folder.files()) && Files.exists(path("replaced"))) {
      helper.move(raw("replaced"), RawPath.of(folder.files()));
    }
    helper.remove(raw("replaced"));
    helper.remove(raw("partial"));
    transaction(helper).recover();
  }

  /** Returns the volumes for a sandbox, and makes those that are missing. */
  public List<Volume> prepare(FileHelper helper, long diskLimit, boolean needsCopies)
      throws IOException {
    List<Volume> volumes = new ArrayList<>();
    for (String path : List.of("/tmp", HOME)) {
      Path own =
          Files.createDirectories(folder.files().resolve(path.equals(HOME) ? "home" : "tmp"));
      helper.setPermissions(RawPath.of(own), 0700);
      volumes.add(Volume.of(Volume.Kind.PRIVATE, path, own.toString()));
    }
    for (StagedFolder each : staged()) {
      volumes.add(each.prepare(helper, diskLimit, needsCopies));
    }
    return volumes;
  }

  /**
   * Returns the volume that takes the writes to an image's root, unless this file system can hold
   * no overlay. Call it after {@link #prepare}.
   */
  public Optional<Volume> prepareImageRoot(FileHelper helper) throws IOException {
    Path volume = folder.files().resolve("root");
    if (!Files.exists(volume)) {
      for (String name : List.of("partial", "partial/upper", "partial/work")) {
        helper.makeFolder(raw(name), 0755);
      }
      if (!helper.canOverlay(RawPath.of(folder.files()), raw("partial"))) {
        helper.remove(raw("partial"));
        return Optional.empty();
      }
      helper.move(raw("partial"), RawPath.of(volume));
    }
    helper.setPermissions(RawPath.of(volume.resolve("upper")), 0755);
    return Optional.of(Volume.of(Volume.Kind.IMAGE_ROOT, "/", volume.toString()));
  }

  /**
   * Returns the bytes of the files and the snapshots. A tree too deep to measure counts as endless.
   */
  public long usage(FileHelper helper) throws IOException {
    try {
      return helper.usage(RawPath.of(folder.path()));
    } catch (FileHelperException unmeasurable) {
      return Long.MAX_VALUE;
    }
  }

  public void snapshot(String tag, FileHelper helper, long diskLimit) throws IOException {
    Path target = folder.snapshot(tag);
    if (Files.exists(target)) {
      throw new ConfigException("there is already a snapshot \"" + tag + "\". Choose another name");
    }
    if (folder.snapshots().size() >= MAX_SNAPSHOTS) {
      throw new ConfigException("a workspace can have " + MAX_SNAPSHOTS + " snapshots. Remove one");
    }
    if (!staged().stream().allMatch(StagedFolder::exists) || !Files.exists(folder.files())) {
      prepare(helper, diskLimit, false);
    }
    RawPath all = RawPath.of(Files.createDirectories(path("snapshots")));
    Optional<RawPath> newest =
        helper.list(all).values().stream()
            .max(Comparator.comparingLong(FileEntry::changed))
            .map(entry -> all.resolve(entry.name()));
    try {
      helper.copy(
          RawPath.of(folder.files()),
          raw("partial"),
          newest,
          diskLimit - Math.min(diskLimit, usage(helper)));
      helper.move(raw("partial"), RawPath.of(target));
    } finally {
      helper.remove(raw("partial"));
    }
  }

  /** Throws {@link ConfigException} unless there is such a snapshot. */
  public void requireSnapshot(String tag) {
    if (!Files.isDirectory(folder.snapshot(tag))) {
      List<String> tags = folder.snapshots();
      throw new ConfigException(
          "there is no snapshot \"%s\". %s"
              .formatted(
                  tag,
                  tags.isEmpty() ? "None has been made" : "There are: " + String.join(", ", tags)));
    }
  }

  /** No sandbox may be using the files. */
  public void restore(String tag, FileHelper helper) throws IOException {
    try {
      helper.copy(
          RawPath.of(folder.snapshot(tag)), raw("partial"), Optional.empty(), Long.MAX_VALUE);
      helper.move(RawPath.of(folder.files()), raw("replaced"));
      helper.move(raw("partial"), RawPath.of(folder.files()));
    } finally {
      recover(helper);
    }
  }

  public void removeSnapshot(String tag, FileHelper helper) throws IOException {
    helper.move(RawPath.of(folder.snapshot(tag)), raw("partial"));
    helper.remove(raw("partial"));
  }

  public void copyTo(WorkspaceFolder other, FileHelper helper, long diskLimit) throws IOException {
    if (Files.exists(folder.files())) {
      helper.copy(
          RawPath.of(folder.files()), RawPath.of(other.files()), Optional.empty(), diskLimit);
    }
  }

  /**
   * Removes a whole workspace, damaged or not. Its lock goes last, so nobody can take it meanwhile.
   */
  public static void removeAll(WorkspaceFolder folder, FileHelper helper) throws IOException {
    Files.deleteIfExists(folder.record());
    RawPath all = RawPath.of(folder.path());
    for (String name : helper.list(all).keySet()) {
      if (!name.equals("lock")) {
        helper.remove(all.resolve(name));
      }
    }
    helper.remove(all);
  }

  private Path path(String name) {
    return folder.path().resolve(name);
  }

  private RawPath raw(String name) {
    return RawPath.of(path(name));
  }
}
