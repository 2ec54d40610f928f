package aegis.conformance.harness;

import aegis.host.Aegis;
import aegis.host.config.ConfigException;
import aegis.host.config.Tool;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * The probe's executables: one for the host's architecture, and one for each other architecture
 * that had a compiler when the kit was built.
 */
final class ProbeBuilds {
  private static final String HOST = System.getProperty("os.arch").replace("amd64", "x86_64");

  /**
   * Debian's packages for cross-compiling to each architecture, as plugins/build-c.sh names them.
   */
  private static final Map<String, String> CROSS_PACKAGES =
      Map.of(
          "x86_64", "gcc-x86-64-linux-gnu libc6-dev-amd64-cross",
          "aarch64", "gcc-aarch64-linux-gnu libc6-dev-arm64-cross");

  private static final List<String> BUILT =
      CROSS_PACKAGES.keySet().stream()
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

  /** Returns the error to report if the rung needs a probe that is not in this folder. */
  static Optional<ConfigException> missingBuild(Aegis host, RungUnderTest rung, Path folder) {
    return CROSS_PACKAGES.keySet().stream()
        .filter(machine -> !Files.exists(of(folder, machine)) && runs(host, rung, machine, folder))
        .findFirst()
        .map(
            machine ->
                new ConfigException(
                    ("the kit cannot test rung \"%s\", which runs %s programs: Aegis was built"
                            + " without a cross compiler, so the kit has no probe for %2$s. Install"
                            + " one (on Debian or Ubuntu: sudo apt-get install %s), and build Aegis"
                            + " again")
                        .formatted(rung.rung(), machine, CROSS_PACKAGES.get(machine))));
  }

  /**
   * The host describes a single rung only for a tool that it accepts. An empty executable is for no
   * architecture, so it is accepted in place of the probe. It is never run.
   */
  private static boolean runs(Aegis host, RungUnderTest rung, String machine, Path folder) {
    Path empty = folder.resolve("empty-" + machine);
    try {
      Files.write(empty, new byte[0]);
      Files.setPosixFilePermissions(empty, PosixFilePermissions.fromString("rwxr-xr-x"));
    } catch (IOException e) {
      return false; // The caller then reports the host's own error.
    }
    Tool tool = rung.tool(ofHost(folder), Map.of(machine, empty), List.of(), folder).build();
    return host.check(List.of(tool))
        .get(0)
        .rung()
        .flatMap(report -> report.descriptor().machine())
        .equals(Optional.of(machine));
  }

  private static Path of(Path folder, String machine) {
    return folder.resolve(machine).resolve("probe");
  }
}
