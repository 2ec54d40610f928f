package aegis.conformance.cases;

import aegis.conformance.trial.Trial;
import aegis.spi.Feature;
import java.util.List;

/** A promise, the features that testing it needs, and the test. */
public record Case(String name, List<Feature> needs, Body body) {
  /** Returns if the promise was kept, and otherwise throws. */
  public interface Body {
    void run(Trial trial) throws Exception;
  }

  static Case of(String name, Body body, Feature... needs) {
    return new Case(name, List.of(needs), body);
  }
}
