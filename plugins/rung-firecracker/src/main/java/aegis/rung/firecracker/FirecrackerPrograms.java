package aegis.rung.firecracker;

import aegis.init.RungPrograms;
import aegis.spi.RungContext;
import aegis.spi.RungException;
import aegis.vm.HostHardware;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/** Finds Firecracker and its jailer, by their plain names or those of a release archive. */
final class FirecrackerPrograms {
  static final String RELEASES = "https://github.com/firecracker-microvm/firecracker/releases";

  /** Before this release, a guest's vsock connections can time out after a restore. */
  private static final FirecrackerVersion MIN_VERSION = new FirecrackerVersion(1, 16, 1);

  private static final String FIRECRACKER = "firecracker";
  private static final String JAILER = "jailer";
  private static final String INSTALL_HINT = "Get " + MIN_VERSION + " or later from " + RELEASES;

  private final List<File> searchPath;

  /** Each program's version, keyed by a stamp that changes when its file is replaced. */
  private final Map<String, FirecrackerVersion> versions = new ConcurrentHashMap<>();

  /**
   * Takes the host's {@code PATH}, which is also searched for the versioned names of a release
   * archive.
   */
  FirecrackerPrograms(String path) {
    searchPath = Arrays.stream(path.split(":")).map(File::new).filter(File::isAbsolute).toList();
  }

  /** Returns the real path of a Firecracker that is recent enough. */
  Path firecracker(RungContext context) throws RungException {
    boolean needsArchiveName =
        context.option(FIRECRACKER).isEmpty() && context.findProgram(FIRECRACKER).isEmpty();
    String name = needsArchiveName ? newestArchiveName(context).orElse(FIRECRACKER) : FIRECRACKER;
    Path program = RungPrograms.findReal(context, FIRECRACKER, RELEASES, name);
    FirecrackerVersion version = version(program);
    if (version.compareTo(MIN_VERSION) < 0) {
      throw new RungException(
          program + " is Firecracker " + version + ", which is too old", INSTALL_HINT);
    }
    return program;
  }

  private Optional<String> newestArchiveName(RungContext context) {
    return searchPath.stream()
        .flatMap(folder -> Stream.ofNullable(folder.list()).flatMap(Arrays::stream))
        .flatMap(name -> FirecrackerVersion.ofFileName(name).stream())
        .sorted(Comparator.reverseOrder())
        .map(version -> version.fileName(FIRECRACKER))
        .filter(name -> context.findProgram(name).isPresent())
        .findFirst();
  }

  /**
   * Returns the jailer from the archive of Firecracker's release, or else the plainly named one.
   */
  Optional<Path> jailerOnPath(RungContext context) {
    try {
      return context
          .findProgram(version(firecracker(context)).fileName(JAILER))
          .or(() -> context.findProgram(JAILER));
    } catch (RungException noFirecracker) {
      // There is nothing to jail, and the search for Firecracker itself reports why.
      return Optional.empty();
    }
  }

  /** Returns the real path of the jailer that the option names. */
  static Path namedJailer(RungContext context) throws RungException {
    return RungPrograms.findReal(context, JAILER, RELEASES, JAILER);
  }

  /** Refuses a jailer from another release, which Firecracker's manual does not allow. */
  void requireSameVersion(Path jailer, Path firecracker) throws RungException {
    FirecrackerVersion found = version(jailer);
    FirecrackerVersion wanted = version(firecracker);
    if (!found.equals(wanted)) {
      throw new RungException(
          jailer + " is the jailer of " + found + ", but Firecracker is " + wanted,
          "Take both from one release, or set the option \"jailer\" to off");
    }
  }

  private FirecrackerVersion version(Path program) throws RungException {
    String key;
    try {
      key = HostHardware.fileStamp(program);
    } catch (IOException e) {
      throw new RungException(program + " has gone", INSTALL_HINT, e);
    }
    FirecrackerVersion version = versions.get(key);
    if (version == null) {
      version =
          FirecrackerVersion.ofOutput(RungPrograms.ask(program, INSTALL_HINT, "--version"))
              .orElseThrow(
                  () ->
                      new RungException(
                          program + " --version names no release of Firecracker", INSTALL_HINT));
      versions.put(key, version);
    }
    return version;
  }
}
