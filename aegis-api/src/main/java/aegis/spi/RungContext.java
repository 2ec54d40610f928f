package aegis.spi;

import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;

/**
 * The services that the host offers a rung. A rung gets the same object for its probe and for each
 * sandbox with the same options. Only the host implements this, and later releases may add methods.
 */
public interface RungContext {
  /** Returns the operator's value for an option that the rung declared. */
  Optional<String> option(String key);

  /**
   * Returns an existing folder for files that can be made again. It is private to this user, shared
   * with other rungs and hosts, and no tool can write to it.
   */
  Path cache();

  /** Looks for a program on the host's {@code PATH}; a name with a slash is taken as a path. */
  Optional<Path> findProgram(String name);

  /**
   * Tells the operator of slow work, such as {@code building the guest image, once}. The probe and
   * the preparations under way then have two more minutes, so repeat it while the work goes on.
   * Words that are empty or the same as the last are not shown.
   */
  default void progress(String words) {}

  /**
   * Writes to the host's log, under the rung's name. A warning or an error goes to the operator as
   * a notice instead, with repeats left out. No message reaches the agent.
   */
  default void log(System.Logger.Level level, String message) {}

  /** Stretches a deadline of the rung's own, as far as the operator asked for a slow machine. */
  default Duration patience(Duration usual) {
    return usual;
  }
}
