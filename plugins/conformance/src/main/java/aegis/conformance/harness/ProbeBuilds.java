package aegis.conformance.harness;

import aegis.host.Aegis;
import aegis.host.RungReport;
import aegis.host.config.ConfigException;
import aegis.host.config.Tool;
import aegis.spi.RungDescriptor;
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
 * that had a compiler when the kit was built. The user may give another, to run on the rung.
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

  private static final String GIVEN = "given";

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

  /** Copies the user's build, under its own name, since a rung may go by the extension. */
  static void addGiven(Path folder, Path file) throws IOException {
    if (!Files.isRegularFile(file) || !Files.isReadable(file)) {
      throw new ConfigException(
          "the test program " + file + " is not a file that this user can read. Check its path");
    }
    Path copy = Files.createDirectory(folder.resolve(GIVEN)).resolve(file.getFileName());
    Files.copy(file, copy);
    Files.setPosixFilePermissions(
        copy,
        PosixFilePermissions.fromString(Files.isExecutable(file) ? "rwxr-xr-x" : "rw-r--r--"));
  }

  static Optional<Path> given(Path folder) {
    return Optional.ofNullable(folder.resolve(GIVEN).toFile().listFiles())
        .map(files -> files[0].toPath());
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
    if (given(folder).isPresent()) {
      return Optional.empty();
    }
    Optional<RungDescriptor> descriptor = describe(host, rung, folder);
    Optional<String> format = descriptor.flatMap(RungDescriptor::programFormat);
    if (format.isPresent()) {
      return Optional.of(
          new ConfigException(
              ("rung \"%s\" runs %s programs, and the kit's own test program is native. Build it"
                      + " for %2$s as docs/test-program.md says, and name that build with --probe"
                      + " FILE, or with Conformance.withProbe")
                  .formatted(rung.rung(), format.get())));
    }
    return descriptor
        .flatMap(RungDescriptor::machine)
        .filter(
            machine -> CROSS_PACKAGES.containsKey(machine) && !Files.exists(of(folder, machine)))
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
  private static Optional<RungDescriptor> describe(Aegis host, RungUnderTest rung, Path folder) {
    Path empty = folder.resolve("empty");
    try {
      Files.write(empty, new byte[0]);
      Files.setPosixFilePermissions(empty, PosixFilePermissions.fromString("rwxr-xr-x"));
    } catch (IOException e) {
      return Optional.empty(); // The caller then reports the host's own error.
    }
    Tool tool = rung.tool(empty, Map.of(), List.of(), folder).build();
    return host.check(List.of(tool)).get(0).rung().map(RungReport::descriptor);
  }

  private static Path of(Path folder, String machine) {
    return folder.resolve(machine).resolve("probe");
  }
}
