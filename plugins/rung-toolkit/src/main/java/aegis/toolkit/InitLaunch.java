package aegis.toolkit;

import aegis.init.RuntimeRoot;
import java.nio.file.Path;

/** What a {@link Launcher} must know of one sandbox. Later releases may add methods. */
public final class InitLaunch {
  private final RuntimeRoot root;
  private final int extraDescriptors;

  InitLaunch(RuntimeRoot root, int extraDescriptors) {
    this.root = root;
    this.extraDescriptors = extraDescriptors;
  }

  /**
   * Returns the folder to make the root. For the command, it holds all that the tool may see, with
   * the right permissions and with {@code /dev}. For the rung's own code, it is empty.
   */
  public Path root() {
    return root.path();
  }

  /** Returns the init's path inside the root. The init takes no argument. */
  public String init() {
    return RuntimeRoot.INIT;
  }

  /**
   * Returns a folder for the mechanism's own files, such as its settings. The tool cannot see it,
   * and it is removed with the sandbox. Its name is unique on this machine, so it can serve as a
   * container's name. The entries {@code root} and {@code meminfo} are the toolkit's.
   */
  public Path scratch() {
    return root.folder();
  }

  /**
   * Returns how many descriptors, from 3 up, the init must inherit. It joins its cgroups through
   * them, so that the limits do not count the mechanism's own processes. The number depends on the
   * machine, and may be 0.
   */
  public int extraDescriptors() {
    return extraDescriptors;
  }
}
