package aegis.init;

import aegis.linux.SplicePipe;
import aegis.spi.RungException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.Optional;

/**
 * The host's side of a sandbox, which carries its channel: a guard process or a virtual machine.
 */
public interface InitTransport {
  InputStream in();

  OutputStream out();

  /** Opens a pipe for splicing data into {@link #out}, if that is a pipe too. */
  default Optional<SplicePipe> splicePipe() {
    return Optional.empty();
  }

  /** Starts to kill the sandbox, without waiting. Any thread may call this, any number of times. */
  void kill();

  /**
   * Kills the sandbox and waits, even if interrupted, because its resources cannot be freed before
   * it is dead.
   */
  void awaitDeath() throws RungException;

  /**
   * Called when the init reports that the tool has ended. If the init may be compromised, this must
   * make sure that the tool can do no more.
   */
  default void toolEnded() throws RungException {}

  /** Tells whether the sandbox died at its memory limit. It must be dead. */
  boolean ranOutOfMemory();

  /**
   * Returns the last lines of diagnostic output, which no tool can write to. The sandbox must be
   * dead.
   */
  String complaint();
}
