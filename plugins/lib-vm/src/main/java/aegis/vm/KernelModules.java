package aegis.vm;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import aegis.spi.RungException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A kernel's modules. An unpacked package has no modules.dep, so dependencies are read from each
 * module.
 */
final class KernelModules {
  private static final String LOADABLE_LIST = "modules.order";
  private static final String BUILT_IN_LIST = "modules.builtin";

  private static final List<String> SUFFIXES = List.of("", ".xz", ".zst", ".gz");
  private static final Pattern DEPENDS = Pattern.compile("\0depends=([\\w,-]*)\0");

  private final Path folder;
  private final Map<String, String> loadable;
  private final Set<String> builtIn;

  KernelModules(Path folder) throws IOException {
    this.folder = folder;
    loadable = byName(folder.resolve(LOADABLE_LIST));
    builtIn = byName(folder.resolve(BUILT_IN_LIST)).keySet();
  }

  static boolean areListedIn(Path folder) {
    return Files.exists(folder.resolve(LOADABLE_LIST))
        && Files.exists(folder.resolve(BUILT_IN_LIST));
  }

  private static Map<String, String> byName(Path list) throws IOException {
    Map<String, String> paths = new HashMap<>();
    for (String path : Files.readAllLines(list)) {
      String file = path.substring(path.lastIndexOf('/') + 1);
      paths.put(file.split("\\.", 2)[0].replace('-', '_'), path);
    }
    return paths;
  }

  /** Returns these modules and their dependencies, decompressed. Built-in modules are left out. */
  Map<String, byte[]> inLoadingOrder(List<String> names) throws IOException, RungException {
    Map<String, byte[]> ordered = new LinkedHashMap<>();
    Set<String> seen = new HashSet<>(builtIn);
    for (String name : names) {
      add(name, seen, ordered);
    }
    return ordered;
  }

  private void add(String name, Set<String> seen, Map<String, byte[]> ordered)
      throws IOException, RungException {
    if (name.isEmpty() || !seen.add(name)) {
      return;
    }
    byte[] content = Compression.unpack(Files.readAllBytes(file(name)));
    Matcher needs = DEPENDS.matcher(new String(content, ISO_8859_1));
    if (needs.find()) {
      for (String needed : needs.group(1).replace('-', '_').split(",", -1)) {
        add(needed, seen, ordered);
      }
    }
    ordered.put(name, content);
  }

  private Path file(String name) throws RungException {
    String path = loadable.get(name);
    if (path == null) {
      throw new RungException(
          "the kernel %s cannot be a guest, because it was built without the driver %s%s"
              .formatted(
                  folder.getFileName(),
                  name,
                  name.equals("virtio_mmio") ? ", as RHEL's kernels are" : ""),
          GuestKernel.INSTALL_HINT);
    }
    return SUFFIXES.stream()
        .map(suffix -> folder.resolve(path + suffix))
        .filter(Files::isRegularFile)
        .findFirst()
        .orElseThrow(
            () ->
                new RungException(
                    "the guest's kernel lacks the module %s, which may be in a package of its own: %s is missing"
                        .formatted(name, folder.resolve(path)),
                    GuestKernel.INSTALL_HINT));
  }
}
