package aegis.oci;

import aegis.init.InitSetup;
import aegis.init.PackedProgram;
import aegis.init.RootLayout;
import aegis.init.SandboxResources;
import aegis.linux.ScratchFolder;
import aegis.spi.RungContext;
import aegis.spi.RungException;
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

/**
 * An OCI bundle for one sandbox, whose process is the init.
 *
 * <p>The runtime runs under a guard, as root of a user namespace, over a root that the guard has
 * built. So it needs no privilege, follows no link that a tool could plant, dies with the host, and
 * behaves alike for root and others. It gets no cgroup to manage, since a runtime without privilege
 * may drop a limit silently.
 */
public final class OciBundle {
  private static final String INIT = "/.init";

  /**
   * The init needs these to open its ports and to give the tool an ordinary id. It drops them
   * before the tool's process is forked.
   */
  private static final List<String> INIT_CAPABILITIES =
      List.of("CAP_NET_ADMIN", "CAP_NET_BIND_SERVICE", "CAP_SETFCAP", "CAP_SETPCAP", "CAP_SETUID");

  private final Path folder;
  private final InitSetup guard;
  private final boolean hasWritableRoot;
  private final List<Map<String, Object>> mounts = new ArrayList<>();
  private final List<Map<String, String>> namespaces = new ArrayList<>();
  private final Map<String, Object> linux = new TreeMap<>();

  /** Makes the bundle's folder, which lasts as long as the sandbox. */
  public OciBundle(RootLayout layout, RungContext context, SandboxResources resources)
      throws IOException, RungException {
    folder = resources.hold(ScratchFolder.in(context.cache())).path();
    guard = InitSetup.runtime(Files.createDirectory(root()));
    hasWritableRoot = layout.hasWritableRoot();
    RootLayout.addDevices(guard);
    RootLayout.addFolder(guard, "/proc");
    layout.show(INIT, PackedProgram.init(context).file());
    layout.addFiles(guard);
    RootLayout.seal(guard);
    guard.freezeOutside("/sys/fs/cgroup");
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

  private Path root() {
    return folder.resolve("root");
  }

  private static Map<String, Object> mount(
      String destination, String type, String source, String... options) {
    return Map.of(
        "destination", destination, "type", type, "source", source, "options", List.of(options));
  }

  /** Returns the setup of the guard. */
  public InitSetup guard() {
    return guard;
  }

  /** Declares a part of the root to the runtime as a separate mount. */
  public void declare(String path, String... options) {
    mounts.add(mount(path, "bind", root() + path, options));
  }

  /** Has the runtime mount a file system that is kept in memory. */
  public void declareTmpfs(String path, List<String> options) {
    Stream<String> all = Stream.concat(Stream.of("nosuid", "nodev"), options.stream());
    mounts.add(mount(path, "tmpfs", "tmpfs", all.toArray(String[]::new)));
  }

  /** Has the runtime cover a file with one that has this text. */
  public void cover(String path, String text) throws IOException {
    Path file = Files.writeString(folder.resolve("cover-" + mounts.size()), text);
    mounts.add(mount(path, "bind", file.toString(), "bind", "ro"));
  }

  /** Returns the bundle's folder, which the tool cannot see. */
  public Path folder() {
    return folder;
  }

  /** Has the runtime hide these files. */
  public void mask(List<String> paths) {
    linux.put("maskedPaths", paths);
  }

  /** Writes the bundle, and has the guard run {@code RUNTIME FLAGS run RUN_FLAGS} on it. */
  public InitSetup runWith(Path runtime, List<String> flags, List<String> runFlags)
      throws IOException {
    Map<String, Object> process =
        Map.of(
            "args", List.of(INIT),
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
            Map.of("path", root().toString(), "readonly", !hasWritableRoot),
            "process",
            process,
            "mounts",
            mounts,
            "linux",
            linux);
    Files.write(folder.resolve("config.json"), JSON.std.asBytes(config));
    return guard
        .run(List.of(runtime.toString(), "--root", folder.resolve("state").toString()))
        .run(flags)
        .run(List.of("run", "--bundle", folder.toString()))
        .run(runFlags)
        .run(List.of(folder.toFile().getName()));
  }
}
