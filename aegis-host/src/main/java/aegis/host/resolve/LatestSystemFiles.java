package aegis.host.resolve;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFileAttributes;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Repeats the search for the system's files when something that it depends on has changed. */
public final class LatestSystemFiles {
  /** The folders in which an installation makes new system files appear. */
  private static final List<String> SEARCHED =
      List.of(
          "",
          "etc",
          "usr",
          "usr/lib",
          "usr/lib/jvm",
          "usr/lib64",
          "usr/share",
          "usr/local/lib",
          "usr/local/share",
          "var/lib");

  private @Nullable SystemFiles files;
  private List<Path> watched = List.of();
  private List<Object> stamps = List.of();

  public synchronized SystemFiles get() {
    if (files == null || !stamps.equals(stampsOf(watched))) {
      files = new SystemFiles(Runnable::run);
      watched = watchedFor(files.paths());
      stamps = stampsOf(watched);
    }
    return files;
  }

  /** Settings are shown by their names and modes, so each file among them counts. */
  private static List<Path> watchedFor(List<ResolvedPath> found) {
    Set<Path> paths = new LinkedHashSet<>();
    SEARCHED.forEach(name -> paths.add(Path.of("/", name)));
    for (ResolvedPath each : found) {
      Path real = each.real();
      if (real.startsWith("/etc") && !real.endsWith("alternatives")) {
        paths.add(requireNonNull(real.getParent()));
        addTree(real, paths);
      }
    }
    return List.copyOf(paths);
  }

  private static void addTree(Path path, Set<Path> paths) {
    if (!Files.isSymbolicLink(path)) {
      paths.add(path);
      SystemFiles.namesIn(path).forEach(name -> addTree(path.resolve(name), paths));
    }
  }

  private static List<Object> stampsOf(List<Path> paths) {
    List<Object> stamps = new ArrayList<>();
    for (Path path : paths) {
      try {
        PosixFileAttributes found = Files.readAttributes(path, PosixFileAttributes.class);
        stamps.add(found.lastModifiedTime());
        stamps.add(found.permissions());
      } catch (IOException missing) {
        stamps.add(path);
      }
    }
    return stamps;
  }
}
