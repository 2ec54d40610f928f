package aegis.rung.container;

import aegis.init.InitSetup;
import aegis.init.RootLayout;
import aegis.linux.MountInfo;
import aegis.linux.PinnedFile;
import aegis.spi.FileGrant;
import aegis.spi.SandboxSpec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** Translates a tool's file grants into a container engine's mount flags. */
final class ImageMounts {
  private ImageMounts() {}

  /**
   * Returns the engine's flags, and has the init check each mount that they make.
   *
   * @param scratch a folder of the host's that lasts as long as the sandbox
   */
  static List<String> flags(SandboxSpec spec, ContainerEngine engine, InitSetup guest, Path scratch)
      throws IOException {
    RootLayout layout = new RootLayout(spec);
    List<String> flags = new ArrayList<>();
    String options = ":rw,exec,nosuid,nodev," + String.join(",", layout.scratchOptions());
    layout.scratch().forEach(path -> flags.add("--tmpfs=" + path + options));
    Set<String> readOnly = layout.readOnlyFolders();
    String directory = spec.workingDirectory();
    if (!layout.isShown(directory)
        && !directory.equals("/")
        && !layout.scratch().contains(directory)) {
      // Docker creates a missing working directory. Podman does not, but it copies the image's
      // files into a tmpfs mounted there.
      if (engine.isPodman() || readOnly.stream().anyMatch(Path.of(directory)::startsWith)) {
        readOnly.add(directory);
      } else {
        flags.add("--workdir=" + directory);
      }
    }
    Map<String, FileGrant> mountsByTarget = mountsByTarget(spec);
    hide(spec, mountsByTarget, scratch);
    readOnly.removeAll(mountsByTarget.keySet());
    readOnly.forEach(path -> flags.add("--mount=type=tmpfs,ro," + quoted("target=" + path)));
    for (Map.Entry<String, FileGrant> mount : mountsByTarget.entrySet()) {
      FileGrant file = mount.getValue();
      flags.add(bind(file.path(), mount.getKey(), file.isWritable()));
      try (PinnedFile pinned = PinnedFile.at(file.path())) {
        guest.expect(mount.getKey(), pinned.identity());
      }
    }
    return flags;
  }

  /**
   * Returns the grant to mount at each path. Links cannot be added to an image, so a file is
   * mounted under each of its names.
   */
  private static Map<String, FileGrant> mountsByTarget(SandboxSpec spec) throws IOException {
    Map<String, FileGrant> real = new TreeMap<>();
    spec.files().forEach(file -> real.put(file.path(), file));
    // Engines make only the top of a bind read-only.
    for (MountInfo mount : MountInfo.all()) {
      spec.files().stream()
          .filter(file -> (mount.point() + "/").startsWith(file.path() + "/"))
          .reduce((outer, inner) -> inner)
          .filter(file -> !file.isWritable())
          .ifPresent(file -> real.putIfAbsent(mount.point(), FileGrant.read(mount.point(), true)));
    }
    Map<String, FileGrant> mountsByTarget = new TreeMap<>(real);
    for (String link : spec.links().keySet()) {
      Path target = Path.of(link).toRealPath();
      real.values().stream()
          .filter(file -> target.startsWith(file.path()))
          .reduce((outer, inner) -> inner)
          .ifPresent(
              enclosing -> mountsByTarget.put(link, withSameAccess(enclosing, target.toString())));
      real.values().stream()
          .filter(file -> Path.of(file.path()).startsWith(target))
          .forEach(
              file ->
                  mountsByTarget.put(
                      link + file.path().substring(target.toString().length()), file));
    }
    return mountsByTarget;
  }

  /** Covers each hidden path, under each of its names, with an empty one that cannot be opened. */
  private static void hide(SandboxSpec spec, Map<String, FileGrant> mountsByTarget, Path scratch)
      throws IOException {
    if (spec.hidden().isEmpty()) {
      return;
    }
    FileAttribute<?> closed = PosixFilePermissions.asFileAttribute(Set.of());
    Path file = Files.createFile(scratch.resolve("hidden-file"), closed).toRealPath();
    Path folder = Files.createDirectory(scratch.resolve("hidden-folder"), closed).toRealPath();
    Map<String, FileGrant> granted = Map.copyOf(mountsByTarget);
    for (String hidden : spec.hidden()) {
      BasicFileAttributes kind =
          Files.readAttributes(
              Path.of(hidden), BasicFileAttributes.class, LinkOption.NOFOLLOW_LINKS);
      if (!Path.of(hidden).toRealPath().toString().equals(hidden)) {
        throw new IOException("cannot hide " + hidden + ", which has been replaced by a link");
      }
      FileGrant cover =
          FileGrant.read((kind.isDirectory() ? folder : file).toString(), kind.isDirectory());
      granted.forEach(
          (target, source) -> {
            if (Path.of(source.path()).startsWith(hidden)) {
              mountsByTarget.remove(target);
            } else if (Path.of(hidden).startsWith(source.path())) {
              mountsByTarget.put(target + hidden.substring(source.path().length()), cover);
            }
          });
    }
  }

  private static FileGrant withSameAccess(FileGrant enclosing, String path) {
    return enclosing.isWritable() ? FileGrant.write(path, true) : FileGrant.read(path, true);
  }

  static String bind(String source, String target, boolean writable) {
    return "--mount=type=bind,"
        + (writable ? "" : "readonly,")
        + quoted("source=" + source)
        + ","
        + quoted("target=" + target);
  }

  /** Both engines read the flag as a line of CSV. */
  private static String quoted(String field) {
    return '"' + field.replace("\"", "\"\"") + '"';
  }
}
