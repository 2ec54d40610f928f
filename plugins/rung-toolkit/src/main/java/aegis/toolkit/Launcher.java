package aegis.toolkit;

import aegis.spi.RungException;
import java.io.IOException;
import java.util.List;

/**
 * Says how a rung's mechanism starts the init, the program that is the first process of a sandbox.
 *
 * <p>The command runs as root of a user namespace and in a mount namespace of its own, with no
 * environment variable. It is killed, with all that it started, when the sandbox is killed or the
 * host dies. It must:
 *
 * <ul>
 *   <li>make {@link InitLaunch#root} the root, with the mounts below it;
 *   <li>make new pid, network, IPC and UTS namespaces, and bring up no interface but loopback;
 *   <li>mount a new, writable {@code /proc};
 *   <li>execute {@link InitLaunch#init} as process 1, with its capabilities, and wait for it;
 *   <li>pass on its stdin, its stdout and {@link InitLaunch#extraDescriptors}, and use none of them
 *       itself. Its stderr is shown to the operator if the sandbox does not start.
 * </ul>
 *
 * <p>The init checks the root, the namespaces, the interfaces, {@code /proc} and the descriptors,
 * and starts no tool if one is wrong. It does not look for further mounts, so the command must add
 * none that shows a file of the host.
 */
@FunctionalInterface
public interface Launcher {
  /**
   * Returns the command, for no shell to see. This is called once for each sandbox.
   *
   * @return the absolute path of a program on the host, and then its arguments
   * @throws IOException if a file for the mechanism cannot be written
   */
  List<String> command(InitLaunch launch) throws IOException, RungException;
}
