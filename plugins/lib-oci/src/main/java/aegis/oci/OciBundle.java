package aegis.oci;

import aegis.init.InitSetup;
import aegis.init.RuntimeRoot;
import com.fasterxml.jackson.jr.ob.JSON;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** An OCI bundle for one sandbox, whose process is the init of a {@link RuntimeRoot}. */
public final class OciBundle {
  /**
   * The init needs these to open its ports and to give the tool an ordinary id. It drops them
   * before the tool's process is forked.
   */
  private static final List<String> INIT_CAPABILITIES =
      List.of("CAP_NET_ADMIN", "CAP_NET_BIND_SERVICE", "CAP_SETFCAP", "CAP_SETPCAP", "CAP_SETUID");

  private final Path folder;
  private final Path root;
  private final boolean hasWritableRoot;
  private final List<Map<String, Object>> mounts = new ArrayList<>();
  private final List<Map<String, String>> namespaces = new ArrayList<>();
  private final Map<String, Object> linux = new TreeMap<>();

  /** Takes the bundle's folder, which lasts as long as the sandbox, and the root in it. */
  public OciBundle(Path folder, Path root, boolean hasWritableRoot) {
    this.folder = folder;
    this.root = root;
    this.hasWritableRoot = hasWritableRoot;
    // The init writes the tool's ids there, and then makes a real kernel's /proc read-only.
    mounts.add(mount("/proc", "proc", "proc", "nosuid", "nodev", "noexec"));
    linux.put("namespaces", namespaces);
    Stream.of("pid", "mount", "ipc", "uts", "network", "cgroup")
        .forEach(type -> namespaces.add(Map.of("type", type)));
  }

  /** Nests a user namespace, so that RLIMIT_NPROC does not count the runtime's own threads. */
  public void separateUser() {
    namespaces.add(Map.of("type", "user"));
    List<Map<String, Integer>> same = List.of(Map.of("containerID", 0, "hostID", 0, "size", 1));
    linux.put("uidMappings", same);
    linux.put("gidMappings", same);
  }

  private static Map<String, Object> mount(
      String destination, String type, String source, String... options) {
    return Map.of(
        "destination", destination, "type", type, "source", source, "options", List.of(options));
  }

  /** Declares a part of the root to the runtime as a separate mount. */
  public void declare(String path, String... options) {
    mounts.add(mount(path, "bind", root + path, options));
  }

  /** Has the runtime mount a file system that is kept in memory. */
  public void declareTmpfs(String path, List<String> options) {
    Stream<String> all = Stream.concat(Stream.of("nosuid", "nodev"), options.stream());
    mounts.add(mount(path, "tmpfs", "tmpfs", all.toArray(String[]::new)));
  }

  /** Writes the bundle, and returns the command {@code RUNTIME FLAGS run RUN_FLAGS} for it. */
  public List<String> write(Path runtime, List<String> flags, List<String> runFlags)
      throws IOException {
    Map<String, Object> process =
        Map.of(
            "args", List.of(RuntimeRoot.INIT),
            "cwd", "/",
            "env", List.of("HOME=/"),
            "user", Map.of("uid", 0, "gid", 0),
            "capabilities",
                Stream.of("bounding", "effective", "permitted")
                    .collect(Collectors.toMap(set -> set, set -> INIT_CAPABILITIES)),
            "noNewPrivileges", true);
    Map<String, Object> config =
        Map.of(
            "ociVersion",
            "1.0.2",
            "hostname",
            InitSetup.HOSTNAME,
            "root",
            Map.of("path", root.toString(), "readonly", !hasWritableRoot),
            "process",
            process,
            "mounts",
            mounts,
            "linux",
            linux);
    Files.write(folder.resolve("config.json"), JSON.std.asBytes(config));
    return Stream.of(
            List.of(runtime.toString(), "--root", folder.resolve("state").toString()),
            flags,
            List.of("run", "--bundle", folder.toString()),
            runFlags,
            List.of(folder.toFile().getName()))
        .flatMap(List::stream)
        .toList();
  }
}
