package aegis.rung.container;

import aegis.init.InitSetup;
import aegis.init.RootLayout;
import aegis.linux.MountInfo;
import aegis.linux.PinnedFile;
import aegis.spi.FileGrant;
import aegis.spi.SandboxSpec;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** Puts a tool's files into an image, in the terms that an engine takes. */
final class ImageMounts {
  private ImageMounts() {}

  /** Returns the engine's flags, and has the init check each mount that they make. */
  static List<String> flags(SandboxSpec spec, ContainerEngine engine, InitSetup guest)
      throws IOException {
    RootLayout layout = new RootLayout(spec);
    List<String> flags = new ArrayList<>();
    String options = ":rw,exec,nosuid,nodev," + String.join(",", layout.scratchOptions());
    layout.scratch().forEach(path -> flags.add("--tmpfs=" + path + options));
    Set<String> readOnly = layout.covers();
    String directory = spec.workingDirectory();
    if (!layout.isShown(directory)
        && !directory.equals("/")
        && !layout.scratch().contains(directory)) {
      // Docker makes a missing one. Podman does not, but copies up what the image has there.
      if (engine.isPodman() || readOnly.stream().anyMatch(Path.of(directory)::startsWith)) {
        readOnly.add(directory);
      } else {
        flags.add("--workdir=" + directory);
      }
    }
    Map<String, FileGrant> places = places(spec);
    readOnly.removeAll(places.keySet());
    readOnly.forEach(path -> flags.add("--mount=type=tmpfs,ro," + quoted("target=" + path)));
    for (Map.Entry<String, FileGrant> place : places.entrySet()) {
      FileGrant file = place.getValue();
      flags.add(bind(file.path(), place.getKey(), file.isWritable()));
      try (PinnedFile pinned = PinnedFile.at(file.path())) {
        guest.expect(place.getKey(), pinned.identity());
      }
    }
    return flags;
  }

  /** Returns what to mount where. An image has no room for links, so a file gets each name. */
  private static Map<String, FileGrant> places(SandboxSpec spec) throws IOException {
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
    Map<String, FileGrant> places = new TreeMap<>(real);
    for (String link : spec.links().keySet()) {
      Path target = Path.of(link).toRealPath();
      real.values().stream()
          .filter(file -> target.startsWith(file.path()))
          .reduce((outer, inner) -> inner)
          .ifPresent(around -> places.put(link, like(around, target.toString())));
      real.values().stream()
          .filter(file -> Path.of(file.path()).startsWith(target))
          .forEach(
              file -> places.put(link + file.path().substring(target.toString().length()), file));
    }
    return places;
  }

  private static FileGrant like(FileGrant around, String path) {
    return around.isWritable() ? FileGrant.write(path, true) : FileGrant.read(path, true);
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
