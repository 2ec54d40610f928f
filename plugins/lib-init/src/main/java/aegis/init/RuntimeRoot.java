package aegis.init;

import aegis.spi.RungContext;
import aegis.spi.RungException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * The root that a guard builds for another program, a runtime, to start the init in.
 *
 * <p>The runtime runs under the guard, as root of a user namespace. So it needs no privilege,
 * follows no link that a tool could plant, dies with the host, and behaves alike for root and
 * others. It gets no cgroup to manage, since a runtime without privilege may drop a limit silently.
 */
public final class RuntimeRoot {
  /** Where the init lies in the root. */
  public static final String INIT = "/.init";

  private final Path folder;
  private final InitSetup guard;

  /** Takes a layout to which nothing more will be added, and an empty folder for the sandbox. */
  public RuntimeRoot(RootLayout layout, Path folder, RungContext context)
      throws IOException, RungException {
    this.folder = folder;
    guard = InitSetup.runtime(Files.createDirectory(path()));
    RootLayout.addDevices(guard);
    RootLayout.addFolder(guard, "/proc");
    layout.show(INIT, PackedProgram.init(context).file());
    layout.addFiles(guard);
    RootLayout.seal(guard);
    guard.freezeOutside("/sys/fs/cgroup");
  }

  /** Returns the sandbox's folder on the host, which the tool cannot see. */
  public Path folder() {
    return folder;
  }

  /** Returns the root. It is empty except in the runtime's mount namespace. */
  public Path path() {
    return folder.resolve("root");
  }

  /** Returns the setup of the guard, which still lacks the runtime's command. */
  public InitSetup guard() {
    return guard;
  }
}
