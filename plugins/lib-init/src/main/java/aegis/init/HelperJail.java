package aegis.init;

import aegis.linux.Cgroup;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * The process rung's jail around a program that serves a sandbox, such as a VMM. The program sees
 * the system's programs and libraries, and what is shown to it here.
 */
public final class HelperJail {
  private static final List<String> SYSTEM =
      List.of("/usr", "/bin", "/lib", "/lib64", "/etc/ld.so.cache", "/etc/alternatives");

  private final InitSetup setup;

  private HelperJail(InitSetup setup) {
    this.setup = setup;
  }

  /** Starts a jail that has the system's files. */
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

  /** Starts with nothing, for a program that needs root to make a jail of this folder itself. */
  public static HelperJail forJailer(Path root) {
    return new HelperJail(InitSetup.jailer(root));
  }

  /** Shows a program where it is, with those of these siblings of its folder that exist. */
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

  /** Shows a folder in which the program may write, and connect to the host's sockets. */
  public HelperJail share(String inside, Path source) throws IOException {
    setup.add(Step.BIND_WRITE, inside, source.toRealPath()).mayWrite(inside);
    setup.add(Step.MAY_CONNECT, inside);
    return this;
  }

  public HelperJail device(String path) {
    setup.add(Step.BIND_DEVICE, path, path).mayUse(path);
    return this;
  }

  /** Gives the program a file that it can see as its descriptor 3, for reading. */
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
