package aegis.host;

import aegis.host.rung.ProbedRung;
import aegis.spi.Feature;
import aegis.spi.Probe;
import aegis.spi.RungDescriptor;
import java.nio.file.Path;
import java.util.List;

/** An installed rung, and what it can do on this machine. */
public final class RungReport {
  private final ProbedRung rung;

  RungReport(ProbedRung rung) {
    this.rung = rung;
  }

  /** Returns what the rung says of itself. */
  public RungDescriptor descriptor() {
    return rung.descriptor();
  }

  /** Returns what the rung found here. */
  public Probe probe() {
    return rung.probe();
  }

  /** Tells whether tools can run on it here. */
  public boolean isUsable() {
    return probe().reason().isEmpty();
  }

  /** Returns the features that it offers here. */
  public List<Feature> features() {
    return Feature.all().stream().filter(rung::offers).toList();
  }

  /** Returns the rung's own jar, and then the library plugins that it needs. */
  public List<Path> jars() {
    return rung.loaded().jars();
  }
}
