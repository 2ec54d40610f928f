package aegis.conformance.harness;

import aegis.host.config.ConfigException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The probe's executables: one for the host's architecture, and one for each other architecture
 * that had a compiler when the kit was built.
 */
final class ProbeBuilds {
  private static final String HOST = System.getProperty("os.arch").replace("amd64", "x86_64");
  private static final List<String> BUILT =
      Stream.of("x86_64", "aarch64")
          .filter(machine -> ProbeBuilds.class.getResource("probe-" + machine) != null)
          .toList();

  private ProbeBuilds() {}

  static void unpack(Path folder) throws IOException {
    if (!BUILT.contains(HOST)) {
      throw new ConfigException("this kit was not built for " + HOST + ". Build it here");
    }
    for (String machine : BUILT) {
      Files.createDirectory(folder.resolve(machine));
      try (InputStream probe =
          Objects.requireNonNull(ProbeBuilds.class.getResourceAsStream("probe-" + machine))) {
        Files.copy(probe, of(folder, machine));
      }
      Files.setPosixFilePermissions(
          of(folder, machine), PosixFilePermissions.fromString("rwxr-xr-x"));
    }
  }

  static Path ofHost(Path folder) {
    return of(folder, HOST);
  }

  static Map<String, Path> ofOthers(Path folder) {
    return BUILT.stream()
        .filter(machine -> !machine.equals(HOST))
        .collect(Collectors.toMap(machine -> machine, machine -> of(folder, machine)));
  }

  private static Path of(Path folder, String machine) {
    return folder.resolve(machine).resolve("probe");
  }
}
