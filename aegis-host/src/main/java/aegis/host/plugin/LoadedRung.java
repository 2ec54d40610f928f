package aegis.host.plugin;

import static java.util.Objects.requireNonNull;

import aegis.spi.Rung;
import aegis.spi.RungDescriptor;
import java.nio.file.Path;
import java.util.List;

/**
 * A rung, with the descriptor that it gave once.
 *
 * @param jars its own jar, then the library plugins that it needs; none if it was given as an
 *     object
 */
public record LoadedRung(RungHandle rung, RungDescriptor descriptor, List<Path> jars) {
  /** Asks the rung for its descriptor, which runs the plugin's code. */
  public static LoadedRung of(Rung rung, List<Path> jars) {
    RungHandle wrapped = new RungHandle(rung);
    return new LoadedRung(wrapped, requireNonNull(wrapped.descriptor(), "no descriptor"), jars);
  }

  /** Shuts the rung down, which runs the plugin's code, and returns this. */
  public LoadedRung shutdown() {
    rung.shutdown();
    return this;
  }

  /** Names where the rung came from, for a message. */
  public String origin() {
    return jars.isEmpty() ? rung.toString() : jars.get(0).toString();
  }
}
