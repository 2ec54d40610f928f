package aegis.vm;

import aegis.linux.ContentDigest;
import aegis.spi.RungContext;
import aegis.spi.RungException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A distribution's stock kernel, installed or only unpacked.
 *
 * @param modules the folder of its version's modules
 */
record GuestKernel(Path image, Path modules) {
  private static final String VARIABLE = "AEGIS_GUEST_KERNEL";
  private static final String INSTALL_HINT =
      "Unpack one, with no need to install it (on Debian: apt-get download"
          + " linux-image-VERSION-amd64 && dpkg -x linux-image-*.deb FOLDER), and set "
          + VARIABLE
          + " to that folder";

  private static final Pattern NUMBER = Pattern.compile("\\d+");
  private static final Map<String, String> FINGERPRINTS = new ConcurrentHashMap<>();

  static GuestKernel find(RungContext context) throws RungException {
    String named =
        context
            .option("kernel")
            .or(() -> Optional.ofNullable(System.getenv(VARIABLE)))
            .filter(value -> !value.isBlank())
            .orElse("/");
    return in(Path.of(named).toAbsolutePath());
  }

  /** Returns the newest readable kernel under a root folder. */
  static GuestKernel in(Path root) throws RungException {
    List<GuestKernel> found = new ArrayList<>();
    for (String modulesFolder : List.of("lib/modules", "usr/lib/modules")) {
      for (String version :
          Objects.requireNonNullElse(root.resolve(modulesFolder).toFile().list(), new String[0])) {
        Path modules = root.resolve(modulesFolder).resolve(version);
        Stream.of(root.resolve("boot/vmlinuz-" + version), modules.resolve("vmlinuz"))
            .filter(
                image ->
                    Files.isRegularFile(image) && Files.exists(modules.resolve(KernelModules.LIST)))
            .forEach(image -> found.add(new GuestKernel(image, modules)));
      }
    }
    if (found.isEmpty()) {
      throw new RungException(
          "there is no kernel for the guest: "
              + root
              + " has no boot/vmlinuz-VERSION with a lib/modules/VERSION",
          INSTALL_HINT);
    }
    return found.stream()
        .filter(kernel -> Files.isReadable(kernel.image))
        .max(Comparator.comparing(GuestKernel::sortableVersion))
        .orElseThrow(
            () ->
                new RungException(
                    "this user cannot read the kernel " + found.get(0).image, INSTALL_HINT));
  }

  private String sortableVersion() {
    return NUMBER
        .matcher(modules.toFile().getName())
        .replaceAll(
            number -> "0".repeat(Math.max(0, 12 - number.group().length())) + number.group());
  }

  /**
   * Returns a hash of the kernel's content. It also identifies the modules, which are built with
   * the kernel.
   */
  String fingerprint() throws IOException {
    String stamp = HostHardware.fileStamp(image);
    String known = FINGERPRINTS.get(stamp);
    if (known == null) {
      known = ContentDigest.of(Files.readAllBytes(image));
      FINGERPRINTS.put(stamp, known);
    }
    return known;
  }
}
