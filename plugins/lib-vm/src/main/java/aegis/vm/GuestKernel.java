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
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import java.util.regex.Pattern;

/**
 * A distribution's stock kernel, installed or only unpacked.
 *
 * @param modules the folder of its version's modules
 */
record GuestKernel(Path image, Path modules) {
  private static final String VARIABLE = "AEGIS_GUEST_KERNEL";

  /**
   * A command that unpacks a kernel on Debian or Ubuntu. Each has one of the two metapackages, and
   * may divide the image, the modules and their lists among several packages.
   */
  static final String RECIPE =
      "mkdir -p ~/guest-kernel && cd ~/guest-kernel && apt-get download $(apt-cache depends"
          + " --recurse --important linux-image-amd64 linux-image-virtual"
          + " | grep -E '^linux-(image|binary|modules|base)-[0-9]')"
          + " && for deb in *.deb; do dpkg -x \"$deb\" .; done";

  /** The fix for any kernel that cannot be a guest. */
  static final String INSTALL_HINT =
      "Unpack a kernel of Debian or Ubuntu with its modules, and set "
          + VARIABLE
          + " to the folder, which any other distribution can use too. On either one: "
          + RECIPE;

  private static final List<String> MODULE_FOLDERS = List.of("lib/modules", "usr/lib/modules");
  private static final String IMAGE_PREFIX = "vmlinuz-";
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
    Map<String, Path> images = imagesByVersion(root);
    if (images.isEmpty()) {
      throw new RungException(
          "there is no kernel for the guest: "
              + root
              + " has neither boot/vmlinuz-VERSION nor [usr/]lib/modules/VERSION/vmlinuz",
          INSTALL_HINT);
    }
    List<GuestKernel> found = new ArrayList<>();
    images.forEach(
        (version, image) ->
            MODULE_FOLDERS.stream()
                .map(folder -> root.resolve(folder).resolve(version))
                .filter(KernelModules::areListedIn)
                .findFirst()
                .ifPresent(modules -> found.add(new GuestKernel(image, modules))));
    if (found.isEmpty()) {
      Map.Entry<String, Path> image = images.entrySet().iterator().next();
      throw new RungException(
          "the guest's kernel %s has no modules, which may be in a package of their own: %s has no [usr/]lib/modules/%s with modules.order and modules.builtin"
              .formatted(image.getValue(), root, image.getKey()),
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

  /** Where a version has two images, a readable one is taken. */
  private static Map<String, Path> imagesByVersion(Path root) {
    Map<String, Path> images = new TreeMap<>();
    BiConsumer<String, Path> add =
        (version, image) -> {
          if (Files.isRegularFile(image)) {
            images.merge(version, image, (first, next) -> Files.isReadable(first) ? first : next);
          }
        };
    Path boot = root.resolve("boot");
    for (String name : namesIn(boot)) {
      if (name.startsWith(IMAGE_PREFIX)) {
        add.accept(name.substring(IMAGE_PREFIX.length()), boot.resolve(name));
      }
    }
    for (String folder : MODULE_FOLDERS) {
      for (String version : namesIn(root.resolve(folder))) {
        // A boot folder may let a user open its files, but not list them.
        add.accept(version, boot.resolve(IMAGE_PREFIX + version));
        add.accept(version, root.resolve(folder).resolve(version).resolve("vmlinuz"));
      }
    }
    return images;
  }

  private static String[] namesIn(Path folder) {
    return Objects.requireNonNullElse(folder.toFile().list(), new String[0]);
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
