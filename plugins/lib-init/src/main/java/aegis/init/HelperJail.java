package aegis.init;

import aegis.linux.Cgroup;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * Confines a helper program that serves a sandbox, such as a VMM, as the process rung confines a
 * tool. The helper sees only the system's programs and libraries, and the paths that are added
 * here.
 */
public final class HelperJail {
  private static final List<String> SYSTEM =
      List.of("/usr", "/bin", "/lib", "/lib64", "/etc/ld.so.cache", "/etc/alternatives");

  private final InitSetup setup;

  private HelperJail(InitSetup setup) {
    this.setup = setup;
  }

  /** Returns a jail that contains the system's programs and libraries. */
  public static HelperJail create() throws IOException {
    HelperJail jail =
        new HelperJail(InitSetup.jail(NamespaceSandbox.uid(), NamespaceSandbox.gid()).mayRead("/"));
    for (String name : SYSTEM) {
      Path path = Path.of(name);
      if (Files.isSymbolicLink(path) && Files.isDirectory(path)) {
        jail.setup.add(Step.LINK, name, path.toRealPath());
      } else if (Files.exists(path)) {
        jail.read(name, path);
      }
    }
    for (String device : RootLayout.DEVICES) {
      jail.device(device);
    }
    return jail;
  }

  /**
   * Returns an empty jail for a jailer: a program that runs as root and makes this folder the root
   * of a VMM.
   */
  public static HelperJail forJailer(Path root) {
    return new HelperJail(InitSetup.jailer(root));
  }

  /**
   * Makes a program visible at its own path, with the named folders beside its folder, if they
   * exist.
   */
  public HelperJail program(Path real, String... siblings) throws IOException {
    if (!real.startsWith("/usr")) {
      read(real.toString(), real);
      for (String sibling : siblings) {
        Path folder = real.resolveSibling("../" + sibling).normalize();
        if (Files.isDirectory(folder) && !SYSTEM.contains(folder.toString())) {
          read(folder.toString(), folder);
        }
      }
    }
    return this;
  }

  public HelperJail read(String inside, Path source) throws IOException {
    setup.add(Step.BIND_READ, inside, source.toRealPath());
    return this;
  }

  /** Adds a folder in which the program may write, and connect to the host's sockets. */
  public HelperJail share(String inside, Path source) throws IOException {
    setup.add(Step.BIND_WRITE, inside, source.toRealPath()).mayWrite(inside);
    setup.add(Step.MAY_CONNECT, inside);
    return this;
  }

  public HelperJail device(String path) {
    setup.add(Step.BIND_DEVICE, path, path).mayUseDevice(path);
    return this;
  }

  /** Opens a file inside the jail for reading, and passes it to the program as descriptor 3. */
  public HelperJail passFile(String inside) {
    setup.add(Step.PASS_FILE, inside);
    return this;
  }

  /** Returns the setup for a {@link GuardProcess} that runs this command in this cgroup. */
  public InitSetup run(List<String> command, Cgroup cgroup) {
    LimitEnforcement.join(cgroup, setup);
    if (!setup.has(Step.ROOT_TAKES_DEVICES)) {
      RootLayout.seal(setup);
    }
    return setup.run(command);
  }
}
