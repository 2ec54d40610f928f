package aegis.rung.kubernetes.files;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.util.Objects.requireNonNull;

import aegis.init.PodInit;
import aegis.linux.CurrentProcess;
import aegis.linux.PinnedFile;
import aegis.linux.StaleResources;
import aegis.spi.RungException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Makes a tool's changes in the host's writable grants. It follows no link, and overwrites no file
 * that someone else has changed since the upload.
 */
final class WriteBack {
  private static final int OWNER_ALL = 0700;

  /** Calls of this host that complete together must see each other's changes as conflicts. */
  private static final Object APPLYING = new Object();

  private final GrantedTree tree;
  private final NavigableMap<Path, HostFile> originals;
  private final Set<Path> removed;
  private final Map<Path, Download.Received> results;
  private final FileChannel spool;

  /** The paths to remove, make or replace, outer before inner. */
  private final TreeSet<Path> changed = new TreeSet<>();

  /** The mode to give each of these folders once its content is in place. */
  private final NavigableMap<Path, Integer> folderModes = new TreeMap<>();

  WriteBack(
      Upload upload, Map<Path, Download.Received> results, Set<Path> gone, FileChannel spool) {
    tree = upload.tree();
    originals = upload.originals();
    this.results = results;
    this.spool = spool;
    removed = new HashSet<>(gone);
    // The pod reports what a folder held too, but is not trusted to.
    Stream.concat(gone.stream(), results.keySet().stream())
        .filter(path -> isFolder(before(path)) && !isFolder(after(path)))
        .toList()
        .forEach(folder -> removed.addAll(inside(originals.navigableKeySet(), folder)));
    Stream.concat(removed.stream().filter(originals::containsKey), results.keySet().stream())
        .filter(tree::isWritable)
        .forEach(this::compare);
  }

  /** Paths sort by their bytes, and "0" is the character after the slash. */
  private static Set<Path> inside(NavigableSet<Path> paths, Path folder) {
    return paths.subSet(folder.resolve("\1"), Path.of(folder + "0"));
  }

  private @Nullable FileEntry before(Path path) {
    HostFile file = originals.get(path);
    return file == null ? null : file.entry();
  }

  private @Nullable FileEntry after(Path path) {
    Download.Received file = results.get(path);
    return file != null ? file.entry() : removed.contains(path) ? null : before(path);
  }

  private static boolean isFolder(@Nullable FileEntry entry) {
    return entry != null && entry.isFolder();
  }

  private void compare(Path path) {
    FileEntry before = before(path);
    FileEntry after = after(path);
    if (after != null
        && after.isFolder()
        && (before == null || !before.isFolder() || before.mode() != after.mode())) {
      folderModes.put(path, after.mode());
    }
    boolean same =
        before != null
            && after != null
            && switch (after.kind()) {
              case FOLDER -> before.isFolder();
              case LINK -> Path.of(before.target()).toString().equals(after.target());
              default -> false;
            };
    if (!same) {
      changed.add(path);
    }
  }

  void writeAllOrNone() throws RungException {
    synchronized (APPLYING) {
      for (Path path : changed) {
        if (!isFreeToChange(path)) {
          throw new RungException(
              "the tool's writes were dropped, since %s was also changed outside its pod"
                  .formatted(PodInit.printable(path.toString())),
              "Call again. Calls that run at once must write to different files");
        }
      }
      try {
        write();
      } catch (IOException e) {
        throw partlyWritten(e);
      }
    }
  }

  /** Returns the paths that it has left out, and records the others as the new originals. */
  List<Path> writeAroundConflicts() throws RungException {
    List<Path> conflicts = new ArrayList<>();
    synchronized (APPLYING) {
      for (Path path : List.copyOf(changed)) {
        if (changed.contains(path) && !isFreeToChange(path)) {
          conflicts.add(path);
          changed.remove(path);
          inside(changed, path).clear();
          folderModes.remove(path);
          inside(folderModes.navigableKeySet(), path).clear();
        }
      }
      try {
        write();
        for (Path path : Stream.concat(changed.stream(), folderModes.keySet().stream()).toList()) {
          record(path);
        }
      } catch (IOException e) {
        throw partlyWritten(e);
      }
    }
    return conflicts;
  }

  private void record(Path path) throws IOException {
    FileEntry after = after(path);
    HostFile now =
        after == null || !Files.exists(path, NOFOLLOW_LINKS)
            ? null
            : HostFile.examine(path, path).orElse(null);
    if (now == null) {
      originals.remove(path);
    } else {
      originals.put(path, now);
    }
  }

  private static RungException partlyWritten(IOException cause) {
    return new RungException(
        "only a part of the tool's writes was applied: " + PodInit.printable(cause.toString()),
        "Check the free space and the permissions of the granted folders",
        cause);
  }

  private boolean isFreeToChange(Path path) {
    Path parent = requireNonNull(path.getParent());
    if (before(path) == null && !isFolder(before(parent))) {
      // It lies in a new folder, which someone else may have made as well.
      return !Files.isDirectory(parent, NOFOLLOW_LINKS)
          || before(parent) != null
          || isAsUploaded(path);
    }
    return isAsUploaded(path);
  }

  private boolean isAsUploaded(Path path) {
    try {
      return HostFile.inParent(
          path,
          place -> {
            if (!Files.exists(place, NOFOLLOW_LINKS)) {
              return before(path) == null || after(path) == null;
            }
            if (Files.isDirectory(place, NOFOLLOW_LINKS)) {
              return isFolder(after(path))
                  ? before(path) == null
                  : isFolder(before(path)) && canGo(path, place);
            }
            return HostFile.examine(path, place)
                .filter(now -> now.equals(originals.get(path)))
                .isPresent();
          });
    } catch (IOException parentIsGone) {
      return after(path) == null && !Files.exists(path, NOFOLLOW_LINKS);
    }
  }

  /** A folder stays if it holds a file that the tool never saw, so nothing can take its place. */
  private boolean canGo(Path folder, Path place) throws IOException {
    if (after(folder) == null) {
      return true;
    }
    try (Stream<Path> inside = Files.walk(place)) {
      return inside.allMatch(each -> originals.containsKey(folder.resolve(place.relativize(each))));
    } catch (UncheckedIOException e) {
      throw requireNonNull(e.getCause());
    }
  }

  private void write() throws IOException {
    for (Path path : changed) {
      FileEntry parent = before(requireNonNull(path.getParent()));
      boolean isClosed =
          parent != null && parent.isFolder() && (parent.mode() & OWNER_ALL) != OWNER_ALL;
      if (parent != null && isClosed && tree.isWritable(parent.path())) {
        setFolderMode(parent.path(), parent.mode() | OWNER_ALL);
        folderModes.putIfAbsent(parent.path(), parent.mode());
      }
    }
    for (Path path : changed.descendingSet()) {
      FileEntry before = before(path);
      FileEntry after = after(path);
      if (before != null
          && (after == null || after.kind() != Message.Kind.REGULAR || before.isFolder())) {
        remove(path);
      }
    }
    for (Path path : changed) {
      Download.Received file = results.get(path);
      if (file != null) {
        HostFile.inParent(path, place -> make(file, place));
      }
    }
    for (Map.Entry<Path, Integer> folder : folderModes.descendingMap().entrySet()) {
      if (isFolder(after(folder.getKey()))) {
        setFolderMode(folder.getKey(), folder.getValue());
      }
    }
  }

  private static void remove(Path path) throws IOException {
    try {
      if (Files.exists(path, NOFOLLOW_LINKS)) {
        HostFile.inParent(path, Files::deleteIfExists);
      }
    } catch (DirectoryNotEmptyException kept) {
      // It holds a file that the tool never saw.
    }
  }

  private static void setFolderMode(Path folder, int mode) throws IOException {
    try (PinnedFile pinned = PinnedFile.at(folder.toString())) {
      int special = (Integer) Files.getAttribute(pinned.path(), "unix:mode") & 07000;
      if (Files.isDirectory(pinned.path())) {
        Files.setAttribute(pinned.path(), "unix:mode", special | mode);
      }
    }
  }

  private Path make(Download.Received file, Path place) throws IOException {
    FileEntry entry = file.entry();
    if (entry.kind() == Message.Kind.LINK) {
      return Files.createSymbolicLink(place, Path.of(entry.target()));
    }
    if (entry.isFolder()) {
      return Files.isDirectory(place, NOFOLLOW_LINKS) ? place : Files.createDirectory(place);
    }
    if (tree.rules().containsKey(entry.path())) {
      // The folder around a granted file is not the tool's, so no second file may be made there.
      try (PinnedFile pinned = PinnedFile.at(entry.path().toString())) {
        fill(file, pinned.path(), StandardOpenOption.TRUNCATE_EXISTING);
        return finish(entry, pinned.path());
      }
    }
    Path partial = requireNonNull(entry.path().resolveSibling("." + StaleResources.newName()));
    Path partialPlace = place.resolveSibling(requireNonNull(partial.getFileName()));
    try {
      fill(file, partialPlace, StandardOpenOption.CREATE_NEW);
      try (PinnedFile pinned = PinnedFile.at(partial.toString())) {
        keepOwner(place, pinned.path());
        finish(entry, pinned.path());
      }
      return Files.move(partialPlace, place, StandardCopyOption.ATOMIC_MOVE);
    } finally {
      Files.deleteIfExists(partialPlace);
    }
  }

  private void fill(Download.Received file, Path place, StandardOpenOption how) throws IOException {
    try (FileChannel out =
        FileChannel.open(
            place,
            Set.of(StandardOpenOption.WRITE, how),
            PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")))) {
      for (long done = 0; done < file.size(); ) {
        done += spool.transferTo(file.offset() + done, file.size() - done, out);
      }
    }
  }

  /**
   * Only root can give a file away, and only root's edit would otherwise take one from its user.
   */
  private static void keepOwner(Path old, Path replacement) throws IOException {
    if (CurrentProcess.uid() == 0 && Files.isRegularFile(old, NOFOLLOW_LINKS)) {
      for (String id : List.of("unix:uid", "unix:gid")) {
        Files.setAttribute(replacement, id, Files.getAttribute(old, id, NOFOLLOW_LINKS));
      }
    }
  }

  private static Path finish(FileEntry entry, Path file) throws IOException {
    Files.setLastModifiedTime(file, FileTime.from(entry.modified()));
    return Files.setAttribute(file, "unix:mode", entry.mode());
  }
}
