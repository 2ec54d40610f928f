package aegis.init;

import aegis.linux.SplicePipe;
import aegis.spi.RungException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.Optional;

/** What holds a sandbox on the host, and carries its channel: a guard, or a virtual machine. */
public interface InitTransport {
  InputStream in();

  OutputStream out();

  /** Opens a second way into {@link #out}, if that is a pipe. */
  default Optional<SplicePipe> siding() {
    return Optional.empty();
  }

  /** Starts to end all that it holds, without waiting. Any thread may call this, many times. */
  void kill();

  /** Kills it and waits, even if interrupted, since nothing can be freed before it is dead. */
  void awaitDeath() throws RungException;

  /** The init says that the tool is dead. If it could be lying, this makes that harmless. */
  default void toolEnded() throws RungException {}

  /** Tells, once it is dead, whether it died at its memory limit. */
  boolean ranOutOfMemory();

  /** Returns, once it is dead, the last that it said. No tool can write there. */
  String complaint();
}
