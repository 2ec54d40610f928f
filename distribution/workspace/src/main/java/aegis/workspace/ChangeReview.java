package aegis.workspace;

import aegis.workspace.files.FileEntry;
import aegis.workspace.files.FileHelper;
import aegis.workspace.files.RawPath;
import aegis.workspace.review.AutoRunPaths;
import aegis.workspace.staging.ChangeFinder;
import aegis.workspace.staging.StagedChange;
import aegis.workspace.staging.StagedFolder;
import aegis.workspace.staging.UnifiedDiff;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A workspace's staged changes at one moment, as they are shown and as they are applied. */
final class ChangeReview {
  private static final int MAX_NAMED_CONFLICTS = 10;

  private final List<StagedChange> changes;
  private final String base;

  private ChangeReview(List<StagedChange> changes, String base) {
    this.changes = changes;
    this.base = base;
  }

  /** Paths are shown relative to the working directory. */
  static ChangeReview of(List<StagedFolder> folders, Path cwd, FileHelper helper)
      throws IOException {
    List<StagedChange> changes = new ArrayList<>();
    for (StagedFolder folder : folders) {
      changes.addAll(ChangeFinder.find(folder, helper));
    }
    return new ChangeReview(
        changes, RawPath.of(Files.exists(cwd) ? cwd.toRealPath() : cwd).bytes() + "/");
  }

  List<StagedChange> all() {
    return changes;
  }

  /**
   * Leaves out the changes at and below these paths, and the removal of each folder that holds one.
   */
  ChangeReview without(Collection<String> paths) {
    List<StagedChange> kept = new ArrayList<>(changes);
    for (String path : paths) {
      String raw = RawPath.of(Path.of(path).normalize()).bytes();
      String whole = raw.startsWith("/") ? raw : base + raw;
      Predicate<StagedChange> isNamed =
          change -> (change.real().bytes() + "/").startsWith(whole + "/");
      if (changes.stream().noneMatch(isNamed)) {
        throw new WorkspaceException(
            "no change at "
                + path
                + " is staged, so nothing was applied. Name it as the diff does");
      }
      kept.removeIf(
          isNamed.or(
              change ->
                  change.wasFolder()
                      && !change.isFolder()
                      && whole.startsWith(change.real().bytes() + "/")));
    }
    return new ChangeReview(kept, base);
  }

  void refuseConflicts() {
    List<String> names =
        changes.stream()
            .filter(StagedChange::isConflict)
            .map(change -> name(change).toString())
            .toList();
    if (!names.isEmpty()) {
      int more = names.size() - MAX_NAMED_CONFLICTS;
      throw new WorkspaceException(
          "nothing was applied, since these have also changed outside the workspace: %s%s. Leave them out with --exclude, or overwrite them with --force"
              .formatted(
                  names.stream().limit(MAX_NAMED_CONFLICTS).collect(Collectors.joining(", ")),
                  more > 0 ? " and " + more + " more" : ""));
    }
  }

  List<Change> list() {
    return shown().stream()
        .map(
            change ->
                new Change(
                    name(change).toString(), kind(change), change.isConflict(), warnings(change)))
        .toList();
  }

  /** Writes the warnings, and then the changes. */
  void write(OutputStream out, FileHelper helper) throws IOException {
    UnifiedDiff diff = new UnifiedDiff(helper, out);
    List<StagedChange> shown = shown();
    for (StagedChange change : shown) {
      for (String warning : warnings(change)) {
        diff.remark(name(change), "warning: " + warning);
      }
    }
    for (StagedChange change : shown) {
      diff.write(change, name(change));
    }
  }

  /** As in git, a folder that is added or deleted is implied by the files in it. */
  private List<StagedChange> shown() {
    return IntStream.range(0, changes.size())
        .filter(
            index ->
                kind(changes.get(index)) == Change.Kind.MODIFIED
                    || index + 1 == changes.size()
                    || !changes.get(index).holds(changes.get(index + 1)))
        .mapToObj(changes::get)
        .toList();
  }

  private RawPath name(StagedChange change) {
    String real = change.real().bytes();
    return new RawPath(real.startsWith(base) ? real.substring(base.length()) : real);
  }

  private static Change.Kind kind(StagedChange change) {
    if (change.before() == null) {
      return Change.Kind.ADDED;
    }
    return change.after() == null ? Change.Kind.DELETED : Change.Kind.MODIFIED;
  }

  private static List<String> warnings(StagedChange change) {
    List<String> warnings = new ArrayList<>();
    FileEntry after = change.after();
    if (after != null
        && !after.isFolder()
        && AutoRunPaths.contains(change.real().bytes(), after.isLink())) {
      warnings.add("your own programs may later run or obey this file, unconfined");
    }
    if (after != null && after.isLink() && leavesFolder(change.path(), after.target())) {
      warnings.add("this link may lead out of the staged folder");
    }
    if (change.isConflict()) {
      warnings.add("this has also changed outside the workspace");
    }
    return warnings;
  }

  /**
   * A {@code ..} after another name could follow a link, so only leading ones are counted as safe.
   */
  private static boolean leavesFolder(String path, String target) {
    String rest = target.replaceFirst("^(\\.\\.(/+|$))*+", "");
    long ups = Stream.of(target.split("/", -1)).filter(".."::equals).count();
    return target.startsWith("/")
        || ("/" + rest + "/").contains("/../")
        || ups > path.chars().filter(c -> c == '/').count();
  }
}
